// Where a rank stands among the others, and which part of a tensor is its own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace eve::runtime {

/// A set of mesh axes. It stands for the ranks that differ from one another only along them.
using Group = uint32_t;

inline constexpr Group kDp = 1, kEp = 2, kTp = 4;
/// The ranks that read different data.
inline constexpr Group kDataRanks = kDp | kEp;
inline constexpr Group kWorld = kDp | kEp | kTp;

/// As the IR spells it: "dp|ep".
std::string describeGroup(Group group);

/// Ranks are numbered with `tp` varying fastest and `dp` slowest, so that the busiest groups stay
/// within a machine.
struct Place {
  int64_t dp = 1, ep = 1, tp = 1;
  int64_t rank = 0;

  int64_t getSize(Group group) const;
  /// This rank's position among the members.
  int64_t getIndex(Group group) const;
  /// Rising, this rank included.
  std::vector<int64_t> getMembers(Group group) const;
};

/// Consecutive elements.
struct Run {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Run &) const = default;
};

/// The room that each of `members` needs for its share of `elements`, in whole `unit`s.
constexpr int64_t getShareCapacity(int64_t elements, int64_t members, int64_t unit) {
  return (elements + members * unit - 1) / (members * unit) * unit;
}

/// Each share fills its room until the elements run out, so the last ones may be short or empty.
constexpr Run getShare(int64_t elements, int64_t members, int64_t unit, int64_t index) {
  int64_t capacity = getShareCapacity(elements, members, unit);
  int64_t first = std::min(index * capacity, elements);
  return {first, std::min(capacity, elements - first)};
}

} // namespace eve::runtime
