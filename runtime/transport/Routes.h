#pragma once

#include "runtime/transport/Stream.h"
#include "runtime/transport/Transport.h"

namespace eve::runtime {

/// What one member sends and receives in a collective. All are by member, its own number included.
struct Routes {
  Routes(const Collective &collective, int64_t self, int64_t members);

  /// In an all-gather there is only its own, which goes to all. In a sum, each member's share.
  std::vector<Source> sources;
  /// In a reduce-scatter there is only its own.
  std::vector<Sink> sinks;
  /// Digests of the elements and sizes, on which a sender and its receiver must agree.
  std::vector<uint64_t> sent, expected;
};

} // namespace eve::runtime
