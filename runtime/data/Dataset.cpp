#include "runtime/data/Dataset.h"

#include "runtime/support/Text.h"

#include <fmt/core.h>

#include <set>

namespace eve::runtime {

/// The names in `parts` whose checksums `others` lacks.
static std::vector<std::string> findUnmatched(const Dataset::Identity::Parts &parts,
                                              const Dataset::Identity::Parts &others) {
  std::set<std::string> checksums;
  for (const auto &[name, checksum] : others)
    checksums.insert(checksum);
  std::vector<std::string> names;
  for (const auto &[name, checksum] : parts)
    if (!checksums.contains(checksum))
      names.push_back(name);
  return names;
}

std::vector<std::string> describeChanges(const Dataset::Identity::Parts &before,
                                         const Dataset::Identity::Parts &now) {
  if (before.empty())
    return {};
  std::vector<std::string> edited, added, gone = findUnmatched(before, now), lines;
  for (const std::string &name : findUnmatched(now, before))
    (before.contains(name) ? edited : added).push_back(name);
  std::erase_if(gone, [&](const std::string &name) { return now.contains(name); });
  auto tell = [&](const std::vector<std::string> &names, std::string_view what) {
    if (!names.empty())
      lines.push_back(fmt::format("{}: {}", what, formatList(names, 4)));
  };
  tell(edited, "changed since the run read it");
  tell(added, "new to the run");
  tell(gone, "no longer among the data");
  return lines;
}

void nameSplit(std::string &head, std::string &tail) {
  head = "the part of " + head + " that --val-split leaves";
  tail = "the part of " + tail + " that --val-split holds out";
}

std::string describePasses(int64_t steps, int64_t perStep, int64_t size, std::string_view unit,
                           std::string_view name) {
  double passes =
      static_cast<double>(perStep) * static_cast<double>(steps) / static_cast<double>(size);
  return fmt::format("{} of {}: {:.2f} passes over the {} of {}", formatCount(steps, "step"),
                     formatCount(perStep, unit), passes, formatCount(size, unit), name);
}

} // namespace eve::runtime
