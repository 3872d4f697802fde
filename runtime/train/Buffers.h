#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"

namespace eve::runtime {

/// Gives all data ranks the last one's values of the state that micro-steps assign. That rank has
/// had the step's last micro-batch, as a lone rank would have.
void alignBuffers(const program::Program &program, Device &device, Team &team);

} // namespace eve::runtime
