// How the ranks find rank 0.
#pragma once

#include "runtime/cluster/Launch.h"
#include "runtime/cluster/Socket.h"

namespace eve::runtime {

/// Ranks start at different times, so one may take this many timeouts to arrive.
inline constexpr double kTimeoutsToArrive = 5;

/// Where rank 0 listens.
Socket openRendezvous(const Launch &launch, Seconds timeout);
/// Connects another rank to it.
Socket reachRendezvous(const Launch &launch, Seconds timeout);

} // namespace eve::runtime
