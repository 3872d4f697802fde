#pragma once

#include "runtime/cluster/Cluster.h"
#include "runtime/cluster/Launch.h"
#include "runtime/cluster/Socket.h"

namespace eve::runtime {

/// What all ranks must have in common: names such as "--lr", with their values.
using Terms = std::vector<std::pair<std::string, std::string>>;

/// Returns when all ranks have arrived and agree on the terms. `timeout` is how long one may give
/// no sign of life.
std::unique_ptr<Cluster> joinCluster(const Launch &launch, const Terms &terms, Seconds timeout);

} // namespace eve::runtime
