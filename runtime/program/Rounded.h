// The 16-bit forms of frozen weights, which stand in for them on a card.
#pragma once

#include "runtime/program/RoundedAbi.h"
#include "runtime/program/program.pb.h"

#include <set>
#include <span>
#include <string_view>

namespace eve::runtime {

inline bool isRoundedWeight(const program::Variable &variable) {
  return variable.role() == program::Variable::CACHE &&
         variable.name().starts_with(abi::variable::kRoundedPrefix);
}

/// Knows where the originals lie, and when `abi::entry::kRoundFrozen` has to run.
class RoundedWeights {
public:
  explicit RoundedWeights(const program::Program &program);

  bool areUsedBy(std::span<const std::string_view> entries) const;
  /// Of any variable, on a device that runs `entries`.
  bool liesOnHost(const program::Variable &variable,
                  std::span<const std::string_view> entries) const;

  void noteWrite(std::string_view variable) { areStale |= originals.contains(variable); }
  /// Whether the rounding must come first, which then counts as done.
  [[nodiscard]] bool noteRun(std::string_view entry);

private:
  /// Variables.
  std::set<std::string_view> originals;
  /// The entries that use a rounded form, and those that may change an original.
  std::set<std::string_view> users, changers;
  bool offloadsShares;
  bool areStale = true;
};

} // namespace eve::runtime
