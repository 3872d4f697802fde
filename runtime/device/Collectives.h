// Turns a program's collectives into what a transport performs.
#pragma once

#include "runtime/program/program.pb.h"
#include "runtime/transport/Transport.h"

#include <functional>
#include <span>

namespace eve::runtime {

/// An all-to-all still needs `setRuns`, each time that it is performed.
Collective bindCollective(const program::Collective &described,
                          const std::function<std::byte *(const program::Address &)> &resolve);

/// The number of elements at `described.ends()`.
int64_t countEnds(const program::Collective &described, const Place &place);

/// Says which rows of an all-to-all go where, given what lies at `described.ends()`.
void setRuns(Collective &collective, const program::Collective &described,
             std::span<const int32_t> ends, const Place &place);

} // namespace eve::runtime
