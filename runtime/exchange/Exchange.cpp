#include "runtime/exchange/Exchange.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace eve::runtime {

program::Exchange getExchange(const program::Program &program) {
  program::Exchange exchange;
  if (!exchange.ParseFromString(program.exchange()))
    fail("this executable is damaged. Compile the model again");
  return exchange;
}

std::set<std::string> getAddedVariables(const program::Exchange &exchange, bool onlyMerged) {
  std::set<std::string> added;
  for (const program::Wrapper &wrapper : exchange.wrappers())
    if (wrapper.merges() || !onlyMerged)
      added.insert(wrapper.variables().begin(), wrapper.variables().end());
  return added;
}

/// Not if it ignores the file, or takes a tensor only where it is there whole.
static bool expectsFile(const program::Start &rule, const program::Tensor &tensor) {
  if (rule.use() == program::Start::OVERLAID)
    return rule.fixed_dimensions_size() < tensor.shape_size();
  return rule.use() == program::Start::WHOLE;
}

void warnOfRandomStart(const program::Program &program, Console &console) {
  program::Exchange exchange = getExchange(program);
  std::set<std::string> added = getAddedVariables(exchange);
  std::map<std::string, program::Start> rules;
  for (const program::Start &start : exchange.starts())
    rules[start.variable()] = start;

  std::vector<std::string> frozen, loaded;
  for (const program::Variable &variable : program.variables()) {
    if (variable.role() != program::Variable::PARAMETER || variable.tensors().empty() ||
        added.contains(variable.name()))
      continue;
    const program::Tensor &tensor = variable.tensors(0);
    auto rule = rules.find(variable.name());
    if (rule == rules.end() ? !variable.trained() : expectsFile(rule->second, tensor))
      (variable.trained() ? loaded : frozen).push_back(tensor.names(0));
  }
  if (!frozen.empty())
    console.warn(fmt::format("there is no --init-from, so these frozen weights stay random: {}. "
                             "Unless that is meant, pass the pretrained model",
                             formatList(frozen, 3)));
  else if (!loaded.empty())
    console.warn(fmt::format("there is no --init-from, so these weights are random, though init "
                             "rules make them from a file's: {}. Unless that is meant, pass the "
                             "pretrained model",
                             formatList(loaded, 3)));
}

} // namespace eve::runtime
