#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/transport/Transport.h"

namespace eve::runtime {

enum class HostRoute : uint8_t {
  /// Shared memory for each group that lies within one machine, and Gloo for the others.
  Automatic,
  SharedMemory,
  Gloo,
};

/// For tensors in the host's memory. All ranks call it together.
std::unique_ptr<Transport> createHostTransport(Cluster &cluster, const Place &place,
                                               HostRoute route = HostRoute::Automatic);

} // namespace eve::runtime
