#pragma once

#include "runtime/cuda/DriverApi.h"
#include "runtime/transport/Transport.h"

#include <memory>

namespace eve::runtime {

/// Copies each collective's inputs from the card, has `host` perform it, and copies the outputs
/// back, in the order of `stream`. The host waits each time, but ranks may share a card.
std::unique_ptr<Transport> createStagedTransport(std::unique_ptr<Transport> host,
                                                 const Place &place, cu::Stream stream);

} // namespace eve::runtime
