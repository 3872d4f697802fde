#include "runtime/cli/Data.h"

#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Tokenizer.h"
#include "runtime/data/Rows.h"
#include "runtime/data/Windows.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"

#include <cmath>

namespace eve::runtime {

RowFormat getRowFormat(const Invocation &call) {
  std::map<std::string, double> options;
  for (const program::Variable &variable : call.program.variables())
    if (variable.role() == program::Variable::OPTION)
      options[variable.name()] = call.arguments.accepts(variable.name())
                                     ? call.arguments.getNumber(variable.name())
                                     : variable.option().default_value();
  return {call.program.rows(), std::move(options), openTokenizer(call)};
}

std::unique_ptr<Dataset> openDataset(const Invocation &call, std::string_view key) {
  call.arguments.require(key);
  std::vector<std::string> paths = call.arguments.getAll(key);
  for (const std::string &path : paths)
    if (!call.arguments.wasGiven(key) && !exists(Path(path)))
      fail("the run's --{0} was {1}, which is gone. Pass --{0} with its new place", key, path);
  if (call.program.has_rows())
    return openRows(paths, getRowFormat(call), call.program.block_size());
  return createTokenStream(CorpusRange::getWhole(std::make_shared<Corpus>(
      paths, openTokenizer(call).get(), call.program.vocab_size(), call.console)));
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
  bool isRandom = call.arguments.getText("data-order") == "random";
  return data.open({call.program.batch_size(), call.program.block_size(),
                    isRandom ? RowOrder::Random : RowOrder::Sequential,
                    call.arguments.getInteger(getOptionKey("seed")), getDataRank(call)});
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

void settleSteps(Invocation &call, const Dataset &data) {
  Arguments &arguments = call.arguments;
  std::string key = getOptionKey("max_steps");
  double epochs = arguments.getNumber("epochs");
  if (arguments.wasGiven(key) && arguments.wasGiven("epochs") && epochs > 0)
    failUsage("--max-steps and --epochs both say how long the run is. Pass one of them");
  if (arguments.wasGiven(key)) {
    arguments.set("epochs", "0"); // So that a resume keeps to the steps too.
  } else if (epochs > 0) {
    int64_t steps = data.countRows(call.program.block_size()) / countRowsInStep(call);
    double all = std::round(epochs * static_cast<double>(std::max<int64_t>(steps, 1)));
    arguments.set(key, fmt::format("{}", std::max(all, 1.0)));
  }
}

} // namespace eve::runtime
