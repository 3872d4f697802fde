#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/cluster/Launch.h"

namespace eve::test {

/// Of a job on this machine whose name no other has.
runtime::Launch makeLaunch(int64_t size);

/// Runs each rank of a real cluster on a thread of its own. A job that fails ends the process.
void runRanks(int64_t size, const std::function<void(runtime::Cluster &)> &body);
void runRanks(const runtime::Launch &launch, const std::function<void(runtime::Cluster &)> &body);

} // namespace eve::test
