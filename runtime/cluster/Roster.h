// What the hub concludes from the ranks' greetings.
#pragma once

#include "runtime/cluster/cluster.pb.h"

#include <optional>
#include <span>

namespace eve::runtime {

/// By rank.
using Roster = std::vector<wire::Greeting>;

/// "rank 3 (pid 1234 on node7)".
std::string describeRank(const wire::Greeting &greeting);
/// "rank 3" or "ranks 1, 2".
std::string describeRanks(std::span<const int64_t> ranks);

/// Names the first rank whose settings are not rank 0's, and how they differ.
std::optional<std::string> findDisagreement(const Roster &roster);

/// Of the `candidates`, the first to write to each standard error. What they all print is seen once
/// in each log.
std::vector<int64_t> chooseSpeakers(const Roster &roster, std::span<const int64_t> candidates);

} // namespace eve::runtime
