#pragma once

#include "runtime/run/Checkpoint.h"
#include "runtime/run/Damage.h"
#include "runtime/support/Console.h"

namespace eve::runtime {

/// The folder given to --out, and those that hold its checkpoints. Only what comes after `create`
/// changes them. All ranks call what takes a `Team`, and only the leader the rest.
class RunFolder {
public:
  /// `checkpoints` is --ckpt-dir. Without it, they go where the run last put them.
  explicit RunFolder(Path path, const Path &checkpoints = {});
  /// The run that `path` names: by its folder, or by its folder of checkpoints.
  static RunFolder open(const Path &path);

  const Path &getPath() const { return path; }
  Path getMetricsPath() const { return path / "metrics.jsonl"; }
  Path getWeightsPath() const { return path / kWeightsFile; }
  Path getRecordPath() const { return path / "run.json"; }
  /// Where new checkpoints go.
  const Path &getCheckpointsPath() const { return shelves.front(); }
  /// Every folder in which the run may have some, that one first.
  const std::vector<Path> &getShelves() const { return shelves; }

  /// Whether a new run would overwrite a log or weights.
  bool holdsResults() const;
  /// The same, or checkpoints.
  bool holdsRun() const { return holdsResults() || !listCheckpoints().empty(); }
  /// Whether training reached its last step and wrote what it had to.
  bool isFinished() const;
  /// Empty if run.json is missing or unreadable. Checkpoints do not depend on it.
  std::optional<Record> readRecord() const;

  /// By step, whole or not.
  std::map<int64_t, Path> listCheckpoints() const;
  /// Warns of each damaged one that it passes over, and fails if all are.
  std::optional<Checkpoint> findNewestCheckpoint(Console &console,
                                                 const DamageFinder &inspect = findDamage) const;
  /// The run whose checkpoint `folder` is.
  static std::optional<Path> findOwner(const Path &folder);
  /// Notes where the checkpoints are.
  void describe(Whereabouts &whereabouts) const;

  /// Keeps other runs out of those of the folders that exist.
  void lock();
  /// Creates and locks the others.
  void create();
  /// Fails unless every rank can write here, and the leader sees what they write.
  void checkSharing(Team &team) const;
  /// Prepares to train on from `record`'s step. Later checkpoints, and the log of another program,
  /// are renamed and never deleted.
  void begin(const Record &record, Console &console);
  void writeRecord(const Record &record);
  /// Deletes all but the newest `keep` checkpoints. 0 keeps all.
  void prune(int64_t keep);
  void saveWeights(const program::Program &program, Device &device, Team &team,
                   const Frozen &frozen);
  void markFinished(const Record &record);

private:
  Path getUsualShelf() const { return path / "checkpoints"; }
  Path getDonePath() const { return path / "DONE"; }
  /// The folders that the run writes to. The usual shelf counts as a part of its own.
  std::vector<Path> listWritten() const;
  void lock(const Path &folder);

  Path path;
  std::vector<Path> shelves;
  std::vector<File> locks;
  /// What `lock` left for `create`.
  std::vector<Path> absent;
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
