#include "runtime/cluster/Roster.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace eve::runtime {

static constexpr size_t kMostDifferences = 8;

std::string describeRank(const wire::Greeting &greeting) {
  return fmt::format("rank {} (pid {} on {})", greeting.rank(), greeting.pid(), greeting.host());
}

std::string describeRanks(std::span<const int64_t> ranks) {
  std::vector<std::string> numbers;
  for (int64_t rank : ranks)
    numbers.push_back(std::to_string(rank));
  return (ranks.size() == 1 ? "rank " : "ranks ") + formatList(numbers);
}

std::optional<std::string> findDisagreement(const Roster &roster) {
  for (const wire::Greeting &other : roster) {
    // A setting that only one of them has follows from another command or program, which both have.
    std::vector<std::string> differences;
    for (const wire::Setting &first : roster.front().settings()) {
      auto same = std::ranges::find(other.settings(), first.name(), &wire::Setting::name);
      if (same != other.settings().end() && same->value() != first.value() &&
          differences.size() < kMostDifferences)
        differences.push_back(fmt::format("{} is {} on rank {} and {} on rank 0", first.name(),
                                          same->value(), other.rank(), first.value()));
    }
    if (!differences.empty())
      return fmt::format("{} does not run what rank 0 runs:\n  {}\nStart all ranks with copies of "
                         "one executable, and the same flags",
                         describeRank(other), fmt::join(differences, "\n  "));
  }
  return std::nullopt;
}

std::vector<int64_t> chooseSpeakers(const Roster &roster, std::span<const int64_t> candidates) {
  std::vector<int64_t> speakers;
  std::set<std::string> files;
  for (int64_t rank : candidates)
    if (files.insert(roster[rank].errors_file()).second)
      speakers.push_back(rank);
  return speakers;
}

} // namespace eve::runtime
