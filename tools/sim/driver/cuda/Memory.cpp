// Allocation, copies and fills.
#include "tools/sim/driver/cuda/Call.h"

namespace eve::sim::cuda {

using Kind = HostCall::Kind;

Result memGetInfo(size_t *free, size_t *total) {
  return callInContext("cuMemGetInfo", [&](Machine &machine) {
    output(total) = machine.getTotalBytes();
    output(free) = machine.getTotalBytes() - machine.allocatedBytes;
  });
}

Result memAlloc(Pointer *pointer, size_t bytes) {
  return callInContext("cuMemAlloc", [&](Machine &machine) {
    machine.streams.requireSafeFromCapture();
    require(bytes != 0, "the size must not be 0");
    if (bytes > machine.getTotalBytes() - machine.allocatedBytes)
      return Result::OutOfMemory;
    output(pointer) = machine.memory.allocate(bytes);
    machine.allocations[*pointer] = bytes;
    machine.allocatedBytes += bytes;
    machine.profile.peakBytes = std::max(machine.profile.peakBytes, machine.allocatedBytes);
    machine.log(Kind::Allocate, bytes);
    return Result::Success;
  });
}

/// The driver lets the card finish before it takes memory away.
static void prepareToFree(Machine &machine) {
  machine.streams.requireSafeFromCapture();
  machine.wait(Clock(machine.scheduler.getEnqueued()));
}

Result memFree(Pointer pointer) {
  return callInContext("cuMemFree", [&](Machine &machine) {
    auto found = machine.allocations.find(pointer);
    require(found != machine.allocations.end(), "no live allocation starts at {:#x}", pointer);
    prepareToFree(machine);
    machine.memory.free(pointer);
    machine.allocatedBytes -= found->second;
    machine.log(Kind::Free, found->second);
    machine.allocations.erase(found);
  });
}

static Result allocatePinned(const char *name, void **pointer, size_t bytes, unsigned flags) {
  return callInContext(name, [&](Machine &machine) {
    machine.streams.requireSafeFromCapture();
    requireFlags(flags, kHostAllocPortable | kHostAllocDeviceMap | kHostAllocWriteCombined);
    require(bytes != 0, "the size must not be 0");
    output(pointer) = (flags & kHostAllocDeviceMap) != 0 ? machine.mapped.allocate(bytes)
                                                         : machine.pinned.allocate(bytes);
    if (!*pointer)
      return Result::OutOfMemory;
    machine.log(Kind::Allocate, bytes);
    return Result::Success;
  });
}

Result memAllocHost(void **pointer, size_t bytes) {
  return allocatePinned("cuMemAllocHost", pointer, bytes, 0);
}

Result memHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return allocatePinned("cuMemHostAlloc", pointer, bytes, flags);
}

Result memHostGetDevicePointer(Pointer *device, void *host, unsigned flags) {
  return callInContext("cuMemHostGetDevicePointer", [&](Machine &machine) {
    requireFlags(flags, 0);
    std::optional<Address> address = machine.mapped.translate(host);
    require(address.has_value(), "{} was not allocated with CU_MEMHOSTALLOC_DEVICEMAP", host);
    output(device) = *address;
  });
}

Result memFreeHost(void *pointer) {
  return callInContext("cuMemFreeHost", [&](Machine &machine) {
    prepareToFree(machine);
    if (!machine.mapped.free(pointer))
      machine.pinned.free(pointer);
    machine.log(Kind::Free);
  });
}

static void transfer(Memory &memory, Direction direction, Pointer device,
                     std::span<std::byte> host) {
  if (direction == Direction::ToDevice)
    memory.write(device, host);
  else
    memory.read(device, host);
}

static void copyPinned(Machine &machine, Direction direction, Pointer device,
                       std::span<std::byte> host, StreamHandle stream) {
  auto run = [=, &machine](const Operation &operation) {
    machine.pinned.finishCopy(operation,
                              [&] { transfer(machine.memory, direction, device, host); });
  };
  auto onEnqueue = [=, &machine](const Operation &operation) {
    machine.pinned.beginCopy(operation, direction, host);
  };
  machine.submit(stream, Kind::Copy, host.size(), {machine.callName, run, onEnqueue});
}

static void copyMapped(Machine &machine, Direction direction, Pointer device, Address host,
                       size_t bytes, StreamHandle stream) {
  machine.requireDeviceRange("the host's buffer", host, bytes);
  bool isUpload = direction == Direction::ToDevice;
  machine.submit(stream, Kind::Copy, bytes, {machine.callName, [=, &machine](const Operation &) {
                                               machine.memory.copy(isUpload ? device : host,
                                                                   isUpload ? host : device, bytes);
                                             }});
}

/// A copy to the host has landed when the call returns. A copy to the device has only been staged.
static void copyPageable(Machine &machine, Direction direction, Pointer device,
                         std::span<std::byte> host, StreamHandle stream) {
  require(!machine.streams[stream].captured,
          "a captured copy needs pinned host memory, since the graph uses it at each launch");
  std::shared_ptr<std::vector<std::byte>> staged;
  if (direction == Direction::ToDevice) {
    // Staging may block the host, but the program cannot count on that for its order.
    machine.log(Kind::Wait);
    staged = std::make_shared<std::vector<std::byte>>(host.begin(), host.end());
  }
  machine.submit(stream, Kind::Copy, host.size(),
                 {machine.callName, [=, &machine](const Operation &) {
                    transfer(machine.memory, direction, device, staged ? std::span(*staged) : host);
                  }});
  if (direction == Direction::ToHost)
    machine.wait(machine.streams[stream].clock);
}

enum class Timing { Synchronous, Asynchronous };

static Result copy(const char *name, Direction direction, Pointer device, const void *host,
                   size_t bytes, StreamHandle stream, Timing timing) {
  return callInContext(name, [&](Machine &machine) {
    if (timing == Timing::Synchronous)
      machine.streams.requireSafeFromCapture();
    if (bytes == 0)
      return;
    machine.requireDeviceRange(direction == Direction::ToDevice ? "the target" : "the source",
                               device, bytes);
    require(host && !machine.memory.contains(reinterpret_cast<Address>(host), 1),
            "the host pointer is null or a device address");
    std::span range(static_cast<std::byte *>(const_cast<void *>(host)), bytes);
    std::optional<Address> mapped = machine.mapped.translate(host);
    if (mapped || machine.pinned.isPinned(host, bytes)) {
      if (mapped)
        copyMapped(machine, direction, device, *mapped, bytes, stream);
      else
        copyPinned(machine, direction, device, range, stream);
      if (timing == Timing::Synchronous)
        machine.wait(machine.streams[stream].clock);
      return;
    }
    if (timing == Timing::Synchronous)
      machine.scheduler.finish(machine.streams.getFrontier(machine.streams[stream]));
    copyPageable(machine, direction, device, range, stream);
  });
}

Result memcpyHtoD(Pointer target, const void *source, size_t bytes) {
  return copy("cuMemcpyHtoD", Direction::ToDevice, target, source, bytes, nullptr,
              Timing::Synchronous);
}

Result memcpyDtoH(void *target, Pointer source, size_t bytes) {
  return copy("cuMemcpyDtoH", Direction::ToHost, source, target, bytes, nullptr,
              Timing::Synchronous);
}

Result memcpyHtoDAsync(Pointer target, const void *source, size_t bytes, StreamHandle stream) {
  return copy("cuMemcpyHtoDAsync", Direction::ToDevice, target, source, bytes, stream,
              Timing::Asynchronous);
}

Result memcpyDtoHAsync(void *target, Pointer source, size_t bytes, StreamHandle stream) {
  return copy("cuMemcpyDtoHAsync", Direction::ToHost, source, target, bytes, stream,
              Timing::Asynchronous);
}

Result memcpyDtoDAsync(Pointer target, Pointer source, size_t bytes, StreamHandle stream) {
  return callInContext("cuMemcpyDtoDAsync", [&](Machine &machine) {
    if (bytes == 0)
      return;
    machine.requireDeviceRange("the target", target, bytes);
    machine.requireDeviceRange("the source", source, bytes);
    require(target + bytes <= source || source + bytes <= target,
            "the source and the target overlap");
    machine.submit(stream, Kind::Copy, bytes, {machine.callName, [=, &machine](const Operation &) {
                                                 machine.memory.copy(target, source, bytes);
                                               }});
  });
}

template <typename Word>
static Result fill(const char *name, Pointer target, Word value, size_t count,
                   StreamHandle stream) {
  return callInContext(name, [&](Machine &machine) {
    if (count == 0)
      return;
    require(target % sizeof(Word) == 0, "the target must be aligned to {} bytes", sizeof(Word));
    require(count <= SIZE_MAX / sizeof(Word), "the count {} overflows", count);
    size_t bytes = count * sizeof(Word);
    machine.requireDeviceRange("the target", target, bytes);
    machine.submit(stream, Kind::Fill, bytes,
                   {name, [=, &machine](const Operation &) {
                      machine.memory.fill(target, bytes, std::as_bytes(std::span(&value, 1)));
                    }});
  });
}

Result memsetD8Async(Pointer target, unsigned char value, size_t count, StreamHandle stream) {
  return fill("cuMemsetD8Async", target, value, count, stream);
}

Result memsetD16Async(Pointer target, unsigned short value, size_t count, StreamHandle stream) {
  return fill("cuMemsetD16Async", target, value, count, stream);
}

Result memsetD32Async(Pointer target, unsigned value, size_t count, StreamHandle stream) {
  return fill("cuMemsetD32Async", target, value, count, stream);
}

} // namespace eve::sim::cuda
