#pragma once

#include "runtime/cluster/Lobby.h"

namespace eve::runtime {

/// How long the job waits, once it has ended, for its ranks to print why.
inline constexpr Seconds kFarewellTime{2};

/// The job's one arbiter, which a thread of rank 0 runs. It admits the ranks, relays their
/// exchanges, watches their heartbeats, and tells them when and why the job has ended.
void runHub(Lobby lobby, int64_t ranks, Seconds timeout, Seconds arrivalTime);

// What is said of a rank. The ranks say it themselves of rank 0.
std::string describeDeath(const std::string &rank);
std::string describeSilence(const std::string &rank, Seconds timeout);

} // namespace eve::runtime
