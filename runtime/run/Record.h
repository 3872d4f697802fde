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

  // Older records lack the rest.
  /// Tells this run's checkpoints from another's. A resume keeps it, and a branch gets its own.
  std::string runId = {};
  std::string modelFingerprint = {};
  /// Its fingerprint. Empty if the run has none.
  std::string tokenizer = {};
  /// Checksums by name, which say what has changed if `dataFingerprint` has.
  std::map<std::string, std::string> dataParts = {};
  std::string precision = {};
  int zero = 0;
  /// As --offload spells it.
  std::string offload = {};
  int64_t parameters = 0;
  int64_t trainedParameters = 0;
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

/// What a run has outside the usual places.
struct Whereabouts {
  /// Those of --ckpt-dir, the latest first. One inside the run's folder is relative to that.
  std::vector<std::string> checkpointFolders;
  /// The run's folder, for checkpoints that lie outside it.
  std::string home;
  /// The checkpoint of another run or program that this run went on from, and its step.
  std::string origin;
  int64_t originStep = 0;
};

struct Record {
  Settings settings;
  /// In run.json, as of the newest save.
  Progress progress;
  Whereabouts whereabouts = {};
};

std::string formatRecord(const Record &record);
/// Refuses a record that is malformed or of a later version.
Record parseRecord(std::string_view text);

/// Refuses a file whose format is later than `newest`.
void checkVersion(int64_t version, int newest);

} // namespace eve::runtime
