#pragma once

#include "runtime/run/RunFolder.h"

namespace eve::runtime {

/// The most that a run will add to its folders.
struct DiskNeeds {
  int64_t weightsBytes = 0;
  int64_t checkpoints = 0;
  int64_t bytesPerCheckpoint = 0;
};

/// Fails unless the disk of the weights and that of the checkpoints, which may be one, have room.
void checkDiskSpace(const RunFolder &folder, const DiskNeeds &needs);

} // namespace eve::runtime
