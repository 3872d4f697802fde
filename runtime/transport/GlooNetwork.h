#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/transport/GlooPlugin.h"
#include "runtime/transport/Link.h"

namespace eve::runtime {

/// Gloo's connections from this rank to each of the others.
class GlooNetwork {
public:
  /// All ranks call it together.
  explicit GlooNetwork(Cluster &cluster);

  /// Joins `members`, which include this rank. Each of a rank's links needs a tag of its own, and
  /// none may outlive the network.
  std::unique_ptr<Link> createLink(const std::vector<int64_t> &members, uint64_t tag);

private:
  class GlooLink;

  const gloo_plugin::Api &api;
  int64_t rank;
  std::unique_ptr<gloo_plugin::Session, void (*)(gloo_plugin::Session *)> session;
};

} // namespace eve::runtime
