// A checkpoint is a folder: weights, state, a record and their checksums. See docs/formats.md.
#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"
#include "runtime/run/Frozen.h"
#include "runtime/run/Record.h"
#include "runtime/support/File.h"
#include "runtime/weights/Transfer.h"
#include "runtime/weights/WeightsFile.h"

#include <memory>

namespace eve::runtime {

struct Checkpoint {
  Path folder;
  Record record;

  /// For `openWeights`.
  Path getWeightsPath() const;
};

/// All ranks call `use` while `folder` exists, empty at first. What is then left of it is removed.
void withScratchFolder(Team &team, const Path &folder, const std::function<void()> &use);

/// What goes into each checkpoint of a run. Any thread may use it.
class CheckpointPlan {
public:
  CheckpointPlan(const program::Program &program, const Place &place, const Frozen &frozen);

  /// All that this rank writes.
  std::vector<TensorSlot> getSlots() const;
  /// Writes and syncs this rank's files, and returns their lines of the checksums.
  std::string write(const TensorFiller &fill, const Path &folder) const;
  /// Adds the files that describe the ranks', whose `lines` these are.
  void seal(const Path &folder, std::string lines, const Record &record) const;

private:
  /// By the name of their file.
  std::map<std::string, std::vector<TensorSlot>> tensors;
  std::map<std::string, std::string> texts;
};

/// Those of `getWeightSlots` that are not `omitted`.
std::vector<TensorSlot> getSavedSlots(const program::Program &program, const TensorNames &omitted);
/// A file of whole tensors, which appears whole or not at all. Unless `holdsAllWeights`, the ranks'
/// shares pass through the folder `scratch`.
void writeWeights(const Path &file, const Path &scratch, const program::Program &program,
                  Device &device, Team &team, const TensorNames &omitted = {});

/// Whether `folder` was meant to be one.
bool isCheckpoint(const Path &folder);

/// Of a folder in which `findDamage` found none.
Checkpoint openCheckpoint(const Path &folder);
/// Each rank reads its part of all but the weights, whatever mesh wrote it.
void loadState(const Checkpoint &checkpoint, const program::Program &program, Device &device,
               Team &team);

/// `path` is a file of weights, or a checkpoint of several ranks.
std::unique_ptr<TensorReader> openWeights(const Path &path);

} // namespace eve::runtime
