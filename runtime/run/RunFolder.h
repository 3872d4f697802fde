#pragma once

#include "runtime/run/Checkpoint.h"
#include "runtime/run/Damage.h"
#include "runtime/support/Console.h"

namespace eve::runtime {

/// The folder given to --out. Only what comes after `lock` changes it. All ranks call what takes a
/// `Team`, and only the leader the rest.
class RunFolder {
public:
  explicit RunFolder(Path path) : path(std::move(path)) {}
  /// The run that `path` names: by its folder, or by its folder of checkpoints.
  static RunFolder open(const Path &path);

  const Path &getPath() const { return path; }
  Path getMetricsPath() const { return path / "metrics.jsonl"; }
  Path getWeightsPath() const { return path / kWeightsFile; }
  Path getRecordPath() const { return path / "run.json"; }

  /// Whether a new run would overwrite anything of worth.
  bool holdsRun() const;
  /// Whether training reached its last step and wrote its weights.
  bool isFinished() const;
  /// Empty if run.json is missing or unreadable. Checkpoints do not depend on it.
  std::optional<Record> readRecord() const;

  /// By step, whole or not.
  std::map<int64_t, Path> listCheckpoints() const;
  /// Warns of each damaged one that it passes over, and fails if all are.
  std::optional<Checkpoint> findNewestCheckpoint(Console &console,
                                                 const DamageFinder &inspect = findDamage) const;
  /// The run whose checkpoint `folder` is, going by its place.
  static std::optional<Path> findOwner(const Path &folder);

  /// Creates the folder if need be, and keeps other runs out of it.
  void lock();
  /// Fails unless every rank can write here, and the leader sees what they write.
  void checkSharing(Team &team) const;
  /// Prepares to train on from `record`'s step. Later checkpoints are renamed, never deleted.
  void begin(const Record &record, Console &console);
  Path saveCheckpoint(const Record &record, const program::Program &program, Device &device,
                      Team &team);
  /// Deletes all but the newest `keep` checkpoints. 0 keeps all.
  void prune(int64_t keep);
  void saveWeights(const program::Program &program, Device &device, Team &team);
  void markFinished(const Record &record);

private:
  Path getCheckpointsPath() const { return path / "checkpoints"; }
  Path getScratchPath() const { return (path / "ranks").concat(kPartialSuffix); }
  Path getDonePath() const { return path / "DONE"; }

  Path path;
  std::optional<File> lockFile;
};

/// The weights that --init-from names, and the settings of the run that made them, if known.
struct FoundWeights {
  /// For `openWeights`.
  Path file;
  std::optional<Settings> settings;
};
/// `path` is a file, a checkpoint, a run's folder, or a Hugging Face folder.
FoundWeights findWeights(const Path &path, Console &console, Team &team);

} // namespace eve::runtime
