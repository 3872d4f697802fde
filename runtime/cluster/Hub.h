#pragma once

#include "runtime/cluster/Launch.h"
#include "runtime/cluster/Lobby.h"

namespace eve::runtime {

/// How long the job waits, once it has ended, for its ranks to print why.
inline constexpr Seconds kFarewellTime{2};

/// The job's one arbiter, which a thread of rank 0 runs. It admits the ranks, relays their
/// exchanges, watches their heartbeats, and tells them when and why the job has ended.
void runHub(Lobby lobby, const Launch &launch, Seconds timeout);

// What is said of a rank. The ranks say it themselves of rank 0.
/// Empty under --nproc, whose launcher knows the cause and reports it.
std::string describeDeath(const Launch &launch, const std::string &rank);
std::string describeSilence(const std::string &rank, Seconds timeout);

} // namespace eve::runtime
