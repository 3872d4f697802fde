// The launcher behind --nproc.
#pragma once

#include "runtime/cluster/Launch.h"
#include "runtime/support/Console.h"

namespace eve::runtime {

/// Its ranks' `Launch::launcher`.
inline constexpr const char *kOwnLauncher = "--nproc";

/// Calls `runRank` in each of `count` copies of this process, which must have no threads yet.
/// It passes signals on to them, waits for them all, and returns the job's exit status. They never
/// outlive it.
int runLocalRanks(int64_t count, Console &console,
                  const std::function<int(const Launch &)> &runRank);

} // namespace eve::runtime
