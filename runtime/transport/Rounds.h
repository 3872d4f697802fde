// The collectives, as rounds of a link. Each member sums its own share, in the order of the ranks,
// so the bits are the same on all members and over any link.
#pragma once

#include "runtime/transport/Link.h"
#include "runtime/transport/Transport.h"

namespace eve::runtime {

/// `ranks` are the group's members, and this is the one at `self`. A group of one has no link.
void performInRounds(const Collective &collective, Link *link, std::span<const int64_t> ranks,
                     int64_t self);

} // namespace eve::runtime
