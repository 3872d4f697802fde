// Starting the driver, the card's attributes, and the primary context.
#include "tools/sim/driver/cuda/Call.h"

namespace eve::sim::cuda {

Result init(unsigned flags) {
  return Machine::call("cuInit", [&](Machine &machine) {
    requireFlags(flags, 0);
    machine.initialized = !machine.visibleCards.empty();
    return machine.initialized ? Result::Success : Result::NoDevice;
  });
}

Result driverGetVersion(int *version) {
  return Machine::call("cuDriverGetVersion", [&](Machine &machine) {
    output(version) = machine.options.driverVersion;
    return Result::Success;
  });
}

static Result describe(const char *call, Result error, const char **text, bool wantsName) {
  return Machine::call(call, [&](Machine &) {
    switch (error) {
#define EVE_SIM_CASE(name, value, symbol, description)                                             \
  case Result::name:                                                                               \
    output(text) = wantsName ? #symbol : (description);                                            \
    return Result::Success;
      EVE_SIM_CUDA_RESULTS(EVE_SIM_CASE)
    }
    output(text) = nullptr;
    return Result::InvalidValue;
  });
}

Result getErrorName(Result error, const char **name) {
  return describe("cuGetErrorName", error, name, true);
}

Result getErrorString(Result error, const char **text) {
  return describe("cuGetErrorString", error, text, false);
}

template <typename Body>
static Result callOnDevice(const char *name, Device device, Body &&body) {
  return Machine::call(name, [&](Machine &machine) {
    machine.requireInitialized();
    require(device >= 0 && device < std::ssize(machine.visibleCards),
            "device {} did not come from cuDeviceGet", device);
    body(machine);
    return Result::Success;
  });
}

Result deviceGetCount(int *count) {
  return callOnDevice("cuDeviceGetCount", 0,
                      [&](Machine &machine) { output(count) = int(machine.visibleCards.size()); });
}

Result deviceGet(Device *device, int ordinal) {
  return Machine::call("cuDeviceGet", [&](Machine &machine) {
    machine.requireInitialized();
    if (ordinal < 0 || ordinal >= std::ssize(machine.visibleCards))
      return Result::InvalidDevice;
    output(device) = ordinal;
    return Result::Success;
  });
}

Result deviceGetName(char *name, int bytes, Device device) {
  return callOnDevice("cuDeviceGetName", device, [&](Machine &machine) {
    require(name && bytes > 0, "there is no room for the name");
    name[machine.card->name.copy(name, bytes - 1)] = '\0';
  });
}

Result deviceGetBusId(char *id, int bytes, Device device) {
  return callOnDevice("cuDeviceGetPCIBusId", device, [&](Machine &machine) {
    std::string text = fmt::format("0000:{:02X}:00.0", machine.visibleCards[device] + 1);
    require(id && bytes > std::ssize(text), "there is no room for the id");
    id[text.copy(id, bytes)] = '\0';
  });
}

static int getAttribute(const Card &card, DeviceAttribute attribute) {
  switch (attribute) {
  case DeviceAttribute::MaxThreadsPerBlock:
  case DeviceAttribute::MaxBlockX:
  case DeviceAttribute::MaxBlockY:
    return kMaxBlockThreads;
  case DeviceAttribute::MaxBlockZ:
    return kMaxBlockZ;
  case DeviceAttribute::MaxGridX:
    return kMaxGridX;
  case DeviceAttribute::MaxGridY:
  case DeviceAttribute::MaxGridZ:
    return kMaxGridYZ;
  case DeviceAttribute::SharedPerBlock:
    return kDefaultSharedBytes;
  case DeviceAttribute::WarpSize:
    return 32;
  case DeviceAttribute::RegistersPerBlock:
    return 65536;
  case DeviceAttribute::Multiprocessors:
    return card.multiprocessors;
  case DeviceAttribute::Integrated:
  case DeviceAttribute::ComputeMode:
    return 0;
  case DeviceAttribute::ThreadsPerMultiprocessor:
    return card.threadsPerMultiprocessor;
  case DeviceAttribute::UnifiedAddressing:
    return 1;
  case DeviceAttribute::Major:
    return card.arch / 10;
  case DeviceAttribute::Minor:
    return card.arch % 10;
  case DeviceAttribute::SharedPerMultiprocessor:
    return card.sharedKiBPerMultiprocessor * 1024;
  case DeviceAttribute::SharedPerBlockOptIn:
    return card.sharedKiBPerBlock * 1024;
  }
  violate("attribute {} is invalid or not simulated", unsigned(attribute));
}

Result deviceGetAttribute(int *value, DeviceAttribute attribute, Device device) {
  return callOnDevice("cuDeviceGetAttribute", device, [&](Machine &machine) {
    output(value) = getAttribute(*machine.card, attribute);
  });
}

Result deviceTotalMem(size_t *bytes, Device device) {
  return callOnDevice("cuDeviceTotalMem", device,
                      [&](Machine &machine) { output(bytes) = machine.getTotalBytes(); });
}

static ContextHandle getPrimaryContext() {
  static char identity;
  return reinterpret_cast<ContextHandle>(&identity);
}

Result primaryCtxRetain(ContextHandle *context, Device device) {
  return callOnDevice("cuDevicePrimaryCtxRetain", device, [&](Machine &machine) {
    require(machine.contextRetains == 0 || machine.cardInUse == machine.visibleCards[device],
            "a process that uses two cards at once is not simulated");
    machine.cardInUse = machine.visibleCards[device];
    output(context) = getPrimaryContext();
    ++machine.contextRetains;
  });
}

Result primaryCtxRelease(Device device) {
  return callOnDevice("cuDevicePrimaryCtxRelease", device, [&](Machine &machine) {
    require(machine.contextRetains > 0 && machine.cardInUse == machine.visibleCards[device],
            "the primary context is not retained");
    if (--machine.contextRetains == 0)
      machine.resetContext();
  });
}

Result ctxSetCurrent(ContextHandle context) {
  return callOnDevice("cuCtxSetCurrent", 0, [&](Machine &machine) {
    require(!context || (context == getPrimaryContext() && machine.contextRetains > 0),
            "the context was released or never retained");
    Machine::isContextCurrent() = context != nullptr;
  });
}

Result ctxGetCurrent(ContextHandle *context) {
  return callOnDevice("cuCtxGetCurrent", 0, [&](Machine &) {
    output(context) = Machine::isContextCurrent() ? getPrimaryContext() : nullptr;
  });
}

Result ctxGetDevice(Device *device) {
  return callInContext("cuCtxGetDevice", [&](Machine &machine) {
    const std::vector<int> &cards = machine.visibleCards;
    output(device) = Device(std::ranges::find(cards, *machine.cardInUse) - cards.begin());
  });
}

Result ctxSynchronize() {
  return callInContext("cuCtxSynchronize", [](Machine &machine) { machine.waitForAll(); });
}

} // namespace eve::sim::cuda
