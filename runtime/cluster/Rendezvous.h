// How the ranks find rank 0.
#pragma once

#include "runtime/cluster/Launch.h"
#include "runtime/cluster/Socket.h"

namespace eve::runtime {

/// How long a rank may take to arrive. Machines start at different times, so they get longer.
Seconds getArrivalTime(const Launch &launch, Seconds timeout);

/// Where rank 0 listens.
Socket openRendezvous(const Launch &launch, Seconds timeout);
/// Connects another rank to it.
Socket reachRendezvous(const Launch &launch, Seconds timeout);

} // namespace eve::runtime
