#include "runtime/cli/Prompt.h"

#include "runtime/cli/Data.h"
#include "runtime/cli/Tokenizer.h"
#include "runtime/data/RowPrompt.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <cmath>
#include <sstream>

namespace eve::runtime {
namespace {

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

std::shared_ptr<const Tokenizer> requireTokenizer(const Invocation &call) {
  std::shared_ptr<const Tokenizer> tokenizer = openTokenizer(call);
  if (!tokenizer)
    failUsage("text needs a tokenizer, and these weights name none. Pass --tokenizer bytes, or "
              "give the prompt as --prompt-ids");
  return tokenizer;
}

Prompt readPlainPrompt(const Invocation &call) {
  if (call.arguments.has("prompt-ids")) {
    int64_t size = call.program.vocab_size();
    std::vector<int32_t> ids = parseIds(call.arguments.getText("prompt-ids"), size);
    return {ids, ids, {size}};
  }
  std::shared_ptr<const Tokenizer> tokenizer = requireTokenizer(call);
  std::string text = call.arguments.getText("prompt");
  std::vector<int32_t> ids = tokenizer->encode(text);
  return {text.empty() ? tokenizer->encode("\n") : ids,
          ids,
          {tokenizer->getSize(), tokenizer->getSeparator()},
          std::move(tokenizer)};
}

RowFormat::Fields readFields(const Invocation &call, const RowFormat &format) {
  const Arguments &arguments = call.arguments;
  if (arguments.has("prompt-row"))
    return withContext("--prompt-row", [&] {
      return format.parse(arguments.getText("prompt-row"), /*isPrompt=*/true);
    });
  RowFormat::Fields fields(format.getRows().fields_size());
  int index = findPromptField(format);
  int64_t limit = format.getRows().fields(index).limit();
  if (arguments.has("prompt-ids")) {
    fields[index] = parseIds(arguments.getText("prompt-ids"), limit);
  } else if (std::string text = arguments.getText("prompt"); !text.empty()) {
    requireTokenizer(call);
    fields[index] = openTokenizer(arguments.getText("tokenizer"), limit)->encode(text);
  }
  return fields;
}

Prompt readRowPrompt(const Invocation &call) {
  RowFormat format = getRowFormat(call);
  RowPrompt row(format, readFields(call, format));
  Prompt prompt{row.tokens, row.given, {row.limit, row.end, row.offset}};
  if (row.isText && !call.arguments.has("prompt-ids")) {
    prompt.tokenizer = requireTokenizer(call);
    prompt.vocabulary.size = prompt.tokenizer->getSize();
  }
  return prompt;
}

} // namespace

Prompt readPrompt(const Invocation &call) {
  std::vector<std::string> given;
  for (std::string flag : {"prompt", "prompt-ids", "prompt-row"})
    if (call.arguments.accepts(flag) && call.arguments.wasGiven(flag))
      given.push_back(flag);
  if (given.size() > 1)
    failUsage("pass --{} or --{}, not both", given[0], given[1]);
  return call.program.has_rows() ? readRowPrompt(call) : readPlainPrompt(call);
}

} // namespace eve::runtime
