#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/cuda/DriverApi.h"
#include "runtime/transport/Transport.h"

#include <memory>
#include <set>

namespace eve::runtime {

/// The groups that a program communicates in.
struct GroupsInUse {
  std::set<Group> all;
  std::set<Group> withAllToAll;
  /// The most that any of its collectives needs.
  int64_t paddedBytes = 0;
};

/// NCCL cuts a tensor only into equal shares, so others go through a padded copy. This is the room
/// for those of one collective.
int64_t getPaddedBytes(const Collective &collective, const Place &place);

/// Puts collectives on `stream`, which must be idle when the transport ends. All ranks call it,
/// each with a card of its own.
std::unique_ptr<Transport> createNcclTransport(Cluster &cluster, const Place &place,
                                               const GroupsInUse &groups, cu::Stream stream,
                                               double timeoutSeconds);

} // namespace eve::runtime
