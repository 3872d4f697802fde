// The `generate` command.
#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Setup.h"
#include "runtime/program/program.pb.h"
#include "runtime/report/Profile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/support/Utf8.h"
#include "runtime/train/Sampler.h"

#include <cmath>
#include <sstream>

namespace eve::runtime {
namespace {

std::vector<FlagGroup> getGenerateFlags(const program::Program &program) {
  using enum Flag::Kind;
  std::vector<FlagGroup> groups{
      {"Generation",
       {getWeightsFlag(),
        {.name = "prompt",
         .kind = Text,
         .help = "The text to continue. (default: the start of a line)",
         .defaultValue = "",
         .placeholder = "TEXT"},
        {.name = "prompt-ids",
         .kind = Text,
         .help = "Or token ids, such as 15496,11. Ids are then printed too, and no tokenizer is "
                 "needed.",
         .placeholder = "IDS"},
        getTokenizerFlag(program),
        {.name = "max-tokens",
         .kind = Integer,
         .help = "Stop after N new tokens, if the document has not ended.",
         .defaultValue = "256",
         .least = 0},
        {.name = "temperature",
         .kind = Number,
         .help = "Lower is more predictable. 0 always takes the likeliest token.",
         .defaultValue = "1",
         .least = 0},
        {.name = "top-k",
         .kind = Integer,
         .help = "Choose among the N likeliest tokens. 0 is all.",
         .defaultValue = "0",
         .least = 0},
        {.name = "seed", .kind = Integer, .help = "Picks the sample.", .defaultValue = "0"}}},
      getMachineFlags(program)};
  addModelOptions(program, groups);
  return groups;
}

std::vector<int32_t> parseIds(std::string list, int64_t vocabSize) {
  std::ranges::replace_if(
      list, [](char letter) { return letter == ',' || letter == '[' || letter == ']'; }, ' ');
  std::vector<int32_t> ids;
  std::istringstream words(list);
  for (std::string word; words >> word;) {
    double id = parseNumber(word).value_or(-1);
    if (id < 0 || id >= static_cast<double>(vocabSize) || id != std::floor(id))
      failUsage("--prompt-ids takes ids from 0 to {}, not '{}'", vocabSize - 1, word);
    ids.push_back(static_cast<int32_t>(id));
  }
  if (ids.empty())
    failUsage("--prompt-ids needs at least one id");
  return ids;
}

void printIds(Console &console, std::span<const int32_t> prompt, Sampler &sampler, int64_t count) {
  console.write(fmt::to_string(fmt::join(prompt, " ")));
  for (int64_t i = 0; i < count; ++i)
    console.write(fmt::format(" {}", sampler.next()));
  console.write("\n");
}

void printText(Console &console, std::string_view prompt, Sampler &sampler, int64_t count,
               const Tokenizer &tokenizer) {
  Utf8Repairer repairer;
  console.write(repairer.add(prompt));
  for (int64_t i = 0; i < count; ++i) {
    int32_t id = sampler.next();
    if (id == tokenizer.getSeparator())
      break;
    console.write(repairer.add(tokenizer.decode(id)));
  }
  console.printLine(repairer.finish());
}

int runGenerate(Invocation &call) {
  const Arguments &arguments = call.arguments;
  const program::Program &program = call.program;
  if (!hasEntry(program, abi::entry::kPredict))
    fail("{} cannot generate: it does not map tokens to the logits of the next ones",
         program.name());
  if (arguments.wasGiven("prompt") && arguments.has("prompt-ids"))
    failUsage("pass --prompt or --prompt-ids, not both");
  Path weights = adoptWeights(call);

  std::string text = arguments.getText("prompt");
  std::unique_ptr<Tokenizer> tokenizer;
  std::vector<int32_t> prompt;
  if (arguments.has("prompt-ids")) {
    prompt = parseIds(arguments.getText("prompt-ids"), program.vocab_size());
  } else {
    tokenizer = openTokenizer(call);
    if (!tokenizer)
      failUsage("text needs a tokenizer, and these weights name none. Pass --tokenizer bytes, or "
                "give the prompt as --prompt-ids");
    prompt = tokenizer->encode(text.empty() ? "\n" : text);
  }
  if (std::ssize(prompt) > program.block_size())
    call.console.warn(fmt::format("the prompt has {} tokens, and the model sees only the last {}",
                                  prompt.size(), program.block_size()));

  std::unique_ptr<Device> device = openTrainedModel(call, weights, abi::entry::kPredict);
  SamplingOptions options{arguments.getNumber("temperature"), arguments.getInteger("top-k"),
                          arguments.getInteger("seed")};
  Sampler sampler(*device, call.team, program.block_size(),
                  tokenizer ? tokenizer->getSize() : program.vocab_size(), options, prompt);
  int64_t count = arguments.getInteger("max-tokens");
  if (tokenizer)
    printText(call.console, text, sampler, count, *tokenizer);
  else
    printIds(call.console, prompt, sampler, count);
  if (arguments.isSet("profile"))
    call.console.writeAside(formatProfile(device->getProfile()));
  return 0;
}

} // namespace

Command getGenerateCommand() {
  return {"generate", "--init-from PATH --prompt TEXT", "Prints the prompt and continues it.",
          getGenerateFlags, runGenerate};
}

} // namespace eve::runtime
