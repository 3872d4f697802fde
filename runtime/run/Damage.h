// A checkpoint's list of checksums, and the search for files that do not match it.
#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/support/File.h"

namespace eve::runtime {

inline constexpr std::string_view kChecksumsFile = "checksums.txt";
/// The last that the list names.
inline constexpr std::string_view kRecordFile = "checkpoint.json";

std::string formatChecksumLine(std::string_view checksum, std::string_view name);

/// Reads every byte of a checkpoint, and says what is not as it was written.
std::optional<std::string> findDamage(const Path &folder);
using DamageFinder = std::function<std::optional<std::string>(const Path &folder)>;

/// The leader calls `search`. The other ranks wait, and read their share of the files of each
/// checkpoint that it asks about.
void searchCheckpoints(Team &team, const std::function<void(const DamageFinder &)> &search);

} // namespace eve::runtime
