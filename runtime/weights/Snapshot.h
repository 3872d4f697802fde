#pragma once

#include "runtime/weights/Transfer.h"

namespace eve::runtime {

/// Copies `slots` from `device` into the host's memory, for any thread to read. The memory is freed
/// with the filler. That is null if the machine lacks room for a copy from each of its `ranks`.
TensorFiller takeSnapshot(Device &device, std::span<const TensorSlot> slots, int64_t ranks);

} // namespace eve::runtime
