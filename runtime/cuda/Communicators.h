#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/cuda/Nccl.h"
#include "runtime/cuda/StallWatch.h"
#include "runtime/program/Mesh.h"

#include <map>
#include <set>
#include <thread>

namespace eve::runtime {

/// NCCL's communicators for some groups of a mesh, on the current card. An error that NCCL meets in
/// the background, which would leave the card waiting for ever, ends the job. So does a stall.
class Communicators {
public:
  /// All ranks call it, with the same groups.
  Communicators(Cluster &cluster, const Place &place, const std::set<Group> &groups,
                StallWatch &stalls);
  /// The card must have finished their work.
  ~Communicators();

  nccl::Communicator get(Group group) const { return byGroup.at(group); }

private:
  void watch(Cluster &cluster, const std::stop_token &stop);

  StallWatch &stalls;
  /// Groups that have the same members share one.
  std::map<Group, nccl::Communicator> byGroup;
  /// Guards `distinct`, which grows while it is watched.
  std::mutex mutex;
  std::vector<nccl::Communicator> distinct;
  std::jthread watcher;
};

} // namespace eve::runtime
