#include "runtime/program/Rounded.h"

#include "runtime/program/Commands.h"

#include <algorithm>
#include <utility>

namespace eve::runtime {

using program::Variable;

RoundedWeights::RoundedWeights(const program::Program &program)
    : offloadsShares(program.mesh().offloads_parameters()) {
  for (const program::Entry &entry : program.entries())
    if (entry.name() == abi::entry::kRoundFrozen)
      for (const Variable *variable : getVariables(program, entry))
        if (variable->role() == Variable::PARAMETER)
          originals.insert(variable->name());
  for (const program::Entry &entry : program.entries()) {
    if (entry.name() == abi::entry::kRoundFrozen || abi::entry::generates(entry.name()))
      continue;
    for (const Variable *variable : getVariables(program, entry)) {
      if (isRoundedWeight(*variable))
        users.insert(entry.name());
      else if (originals.contains(variable->name()))
        changers.insert(entry.name());
    }
  }
}

bool RoundedWeights::areUsedBy(std::span<const std::string_view> entries) const {
  return std::ranges::any_of(entries, [&](std::string_view name) { return users.contains(name); });
}

bool RoundedWeights::liesOnHost(const Variable &variable,
                                std::span<const std::string_view> entries) const {
  bool isOffloaded = offloadsShares && variable.shared_out_over() != 0;
  if (originals.contains(variable.name()) && !isOffloaded)
    return std::ranges::none_of(entries, abi::entry::generates);
  return variable.on_host();
}

bool RoundedWeights::noteRun(std::string_view entry) {
  areStale |= changers.contains(entry);
  return users.contains(entry) && std::exchange(areStale, false);
}

} // namespace eve::runtime
