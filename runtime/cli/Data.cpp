#include "runtime/cli/Data.h"

#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Tokenizer.h"
#include "runtime/data/Documents.h"
#include "runtime/data/RandomTokens.h"
#include "runtime/data/Rows.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"

#include <bit>

namespace eve::runtime {
namespace {

DatasetChoice getChoice(const Arguments &arguments, std::string_view key) {
  if (key == "data")
    return getDatasetChoice(arguments);
  std::string subset = arguments.getText("val-subset");
  if (subset.empty() && arguments.getAll(key) == arguments.getAll("data"))
    subset = arguments.getText("subset");
  return {subset, arguments.getText("val-data-split")};
}

/// A glob that matches nothing has a message of its own.
bool isMissing(const std::string &name) {
  return !exists(Path(name)) && name.find_first_of("*?[") == std::string::npos;
}

void checkRandomSource(const Invocation &call, std::string_view key) {
  if (call.program.has_rows())
    failUsage("--{} random gives tokens, but this model has `rows`, which are made of records. "
              "Pass a file of them",
              key);
  if (call.arguments.getAll(key).size() > 1)
    failUsage("--{} random has no end, so it cannot be mixed with other sources. Pass it alone",
              key);
}

/// Small data may repeat thousands of times, so the news comes ever more rarely.
void announceEpoch(Console &console, int64_t before, int64_t now, bool isRandom) {
  if (std::bit_floor<uint64_t>(now + 1) > std::bit_floor<uint64_t>(before + 1))
    console.printLine(fmt::format("The data repeats{}: epoch {} begins",
                                  isRandom ? ", reshuffled" : " in the same order", now + 1));
}

} // namespace

RowFormat getRowFormat(const Invocation &call) {
  std::map<std::string, double> options;
  for (const program::Variable &variable : call.program.variables())
    if (variable.role() == program::Variable::OPTION)
      options[variable.name()] = call.arguments.accepts(variable.name())
                                     ? call.arguments.getNumber(variable.name())
                                     : variable.option().default_value();
  return {call.program.rows(), std::move(options), openTokenizer(call)};
}

Reading getReading(const Arguments &arguments) {
  if (arguments.getText("text-field").empty())
    failUsage("--text-field was given an empty value");
  return {.textField = arguments.getText("text-field"),
          .rawTokenBytes = arguments.getText("token-type") == "uint32" ? 4 : 2,
          .skipsBadRecords = arguments.isSet("skip-bad-records")};
}

DatasetChoice getDatasetChoice(const Arguments &arguments) {
  return {arguments.getText("subset"), arguments.getText("split")};
}

std::unique_ptr<Dataset> openDataset(const Invocation &call, std::string_view key) {
  const Arguments &arguments = call.arguments;
  const program::Program &program = call.program;
  arguments.require(key);
  std::vector<std::string> names = arguments.getAll(key);
  if (std::ranges::any_of(names, isRandomSource)) {
    checkRandomSource(call, key);
    return createRandomTokens(program.vocab_size());
  }
  for (const std::string &name : names)
    if (!arguments.wasGiven(key) && !isHubId(name) && isMissing(name))
      fail("the run's --{0} was {1}, which is gone. Pass --{0} with its new place", key, name);
  if (program.has_rows() && arguments.wasGiven("text-field"))
    failUsage("this model's `rows` name the fields that it reads, so --text-field has no use");

  Sources sources =
      findSources(names, getChoice(arguments, key),
                  program.has_rows() ? Wanted::Records : Wanted::AnyData, call.console);
  Reading reading = getReading(arguments);
  if (program.has_rows())
    return openRows(std::move(sources), getRowFormat(call), program.block_size(),
                    {reading.skipsBadRecords, arguments.isSet("pack-rows")});
  reading.tokenizer = openTokenizer(call);
  reading.vocabSize = program.vocab_size();
  return openTokens(std::move(sources), std::move(reading), program.block_size(), call.console);
}

Dataset::Identity agreeOnData(Invocation &call, std::string_view key, Dataset &data) {
  Dataset::Identity identity;
  std::vector<std::string> all = call.team.gather([&] {
    identity = data.identify();
    return fmt::format("{} {}", identity.tokens, identity.fingerprint);
  });
  if (auto last = std::ranges::adjacent_find(all, std::not_equal_to()); last != all.end())
    call.team.lead([&] {
      fail("--{} holds other tokens for rank {} than for rank 0. Give every machine the same files",
           key, last - all.begin() + 1);
    });
  return identity;
}

DataRank getDataRank(const Invocation &call) {
  const Place &place = call.team.getPlace();
  return {place.getIndex(kDataRanks), place.getSize(kDataRanks)};
}

std::unique_ptr<BatchSource> openTraining(const Invocation &call, const Dataset &data) {
  const Arguments &arguments = call.arguments;
  bool isRandom = arguments.getText("data-order") == "random";
  return data.open({.rows = call.program.batch_size(),
                    .length = call.program.block_size(),
                    .order = isRandom ? RowOrder::Random : RowOrder::Sequential,
                    .seed = arguments.getInteger(getOptionKey("seed")),
                    .rank = getDataRank(call),
                    .onEpoch =
                        [&console = call.console, isRandom](int64_t before, int64_t now) {
                          announceEpoch(console, before, now, isRandom);
                        },
                    .batchesInStep = arguments.getInteger(getOptionKey("grad_accum")),
                    .shuffleBuffer = arguments.getInteger("shuffle-buffer"),
                    .lanes = arguments.getInteger("data-lanes")});
}

std::unique_ptr<BatchSource> openValidation(const Invocation &call, Dataset &data) {
  int64_t length = call.program.block_size();
  if (int64_t most = call.arguments.getInteger("val-tokens"); most > 0)
    data.keepFirst(most, length);
  return data.open(
      {call.program.batch_size(), length, RowOrder::OnePass, /*seed=*/0, getDataRank(call)});
}

int64_t countRowsInStep(const Invocation &call) {
  return call.arguments.getInteger(getOptionKey("grad_accum")) * getDataRank(call).count *
         call.program.batch_size();
}

} // namespace eve::runtime
