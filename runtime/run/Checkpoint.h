// A checkpoint is a folder: weights, state, a record and their checksums. See docs/formats.md.
#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"
#include "runtime/run/Record.h"
#include "runtime/support/File.h"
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

/// Each rank writes its share. `folder` appears whole or not at all.
void writeCheckpoint(const Path &folder, const Record &record, const program::Program &program,
                     Device &device, Team &team);
/// A file of whole tensors, which appears whole or not at all. Unless `holdsAllWeights`, the ranks'
/// shares pass through the folder `scratch`.
void writeWeights(const Path &file, const Path &scratch, const program::Program &program,
                  Device &device, Team &team);

/// Whether `folder` was meant to be one.
bool isCheckpoint(const Path &folder);

/// Of a folder in which `findDamage` found none.
Checkpoint openCheckpoint(const Path &folder);
/// Each rank reads its part, whatever mesh wrote it.
void loadCheckpoint(const Checkpoint &checkpoint, const program::Program &program, Device &device,
                    Team &team);

/// `path` is a file of weights, or a checkpoint of several ranks.
std::unique_ptr<TensorReader> openWeights(const Path &path);

} // namespace eve::runtime
