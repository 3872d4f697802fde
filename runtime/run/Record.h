// What a run remembers of itself, in run.json and in each checkpoint.
#pragma once

#include "runtime/program/Mesh.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

/// Of run.json and checkpoints. A later release reads all earlier versions. Version 2 adds only
/// what several ranks need, so one rank writes version 1.
inline constexpr int kRecordVersion = 2;

struct Settings {
  std::string model;
  std::map<std::string, std::string> consts;
  std::map<std::string, std::vector<std::string>> flags;
  int64_t dataTokens = 0;
  std::string dataFingerprint;
  /// The leader's place.
  Place mesh;
};

/// With the program's variables, this is all that the next step depends on.
struct Progress {
  /// The number of steps done.
  int64_t step = 0;
  /// Those of them that were not skipped.
  int64_t updates = 0;
  int64_t skippedInARow = 0;
  int64_t tokens = 0;
  std::string dataPosition;

  bool operator==(const Progress &) const = default;
};

struct Record {
  Settings settings;
  /// In run.json, as of the newest save.
  Progress progress;
};

std::string formatRecord(const Record &record);
/// Refuses a record that is malformed or of a later version.
Record parseRecord(std::string_view text);

} // namespace eve::runtime
