#pragma once

#include "runtime/cluster/Launch.h"
#include "tools/run/Flags.h"

namespace eve::run {

/// Writes `report` to standard error, unless another rank of the job on this machine already has.
/// The ranks have not met yet, so they leave word in the cache.
void reportOnce(const std::string &report, const runtime::Launch &launch, Console &console);

} // namespace eve::run
