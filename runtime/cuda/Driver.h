#pragma once

#include "runtime/cuda/Checked.h"
#include "runtime/cuda/DriverApi.h"

#include <bit>
#include <cstdint>
#include <string>

namespace eve::runtime::cu {

struct Driver {
#define EVE_DECLARE(member, symbol, type) Checked<type> member;
  EVE_CUDA_DRIVER_FUNCTIONS(EVE_DECLARE)
#undef EVE_DECLARE

  /// The newest CUDA that it supports: 12040 is 12.4.
  int version = 0;
};

/// The first call opens and starts it, or says what the machine lacks.
const Driver &getDriver();

/// "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
std::string describe(Result result);
void check(Result result, const char *symbol);
/// "12.4".
std::string formatVersion(int version);

template <typename Handle, auto Destroy>
using Owned = OwnedHandle<Handle, getDriver, Destroy>;
using OwnedEvent = Owned<Event, &Driver::destroyEvent>;
using OwnedStream = Owned<Stream, &Driver::destroyStream>;
using OwnedPinned = Owned<std::byte *, &Driver::freePinned>;

// NCCL, and so a transport, spells a card's addresses as the host's.
inline Pointer toPointer(const std::byte *address) { return std::bit_cast<Pointer>(address); }
inline std::byte *toBytes(Pointer address) { return std::bit_cast<std::byte *>(address); }

struct Free {
  void operator()(std::byte *start) const { getDriver().free.unchecked(toPointer(start)); }
};
using OwnedMemory = std::unique_ptr<std::byte, Free>;

OwnedEvent createEvent(unsigned flags);
/// It does not synchronise with the legacy stream.
OwnedStream createStream(int priority = kDefaultPriority);
OwnedMemory allocate(int64_t bytes);
OwnedPinned allocatePinned(int64_t bytes, unsigned flags = 0);

} // namespace eve::runtime::cu
