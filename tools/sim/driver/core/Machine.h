// The state that all doubles share. A double of a library checks a call's arguments inside `call`,
// and submits host code that goes through `memory`.
#pragma once

#include "tools/sim/driver/core/Card.h"
#include "tools/sim/driver/core/MappedMemory.h"
#include "tools/sim/driver/core/Options.h"
#include "tools/sim/driver/core/PinnedMemory.h"
#include "tools/sim/driver/core/Profile.h"
#include "tools/sim/driver/core/Streams.h"

#include <mutex>

namespace eve::sim {

struct LoadedModule;

struct Function {
  std::weak_ptr<LoadedModule> module;
  const Kernel *kernel;
  uint32_t maxDynamicSharedBytes;
};

struct LoadedModule {
  LoadedModule(std::string_view ptx, Memory &memory) : code(ptx, memory) {}

  Module code;
  std::map<const Kernel *, cuda::FunctionHandle> functions;
};

class Machine {
public:
  static Machine &get();

  /// Runs the body of the exported function `name`, and stops the process at a violation or fault.
  template <typename Body>
  static auto call(const char *name, Body &&body) {
    Machine &machine = get();
    std::scoped_lock lock(machine.mutex);
    machine.callName = name;
    try {
      return std::forward<Body>(body)(machine);
    } catch (...) {
      machine.stopAtException();
    }
  }

  void requireInitialized() const;
  /// Requires that the primary context is retained, and current on this thread.
  void requireContext() const;
  static bool &isContextCurrent();
  /// Finishes all work, and destroys all that the context owns.
  void resetContext();

  /// Requires that the range lies in one allocation.
  void requireDeviceRange(std::string_view what, Address address, uint64_t bytes) const;
  uint64_t getTotalBytes() const;

  void submit(cuda::StreamHandle handle, HostCall::Kind kind, uint64_t bytes, Work work);
  /// Blocks the host.
  void wait(const Clock &clock);
  void waitForAll();
  /// Answers "not yet" once, as a card that is still busy would, and then lets the work run.
  bool poll(const Clock &clock);
  /// Adds the current call to the timeline.
  void log(HostCall::Kind kind, uint64_t bytes = 0);
  bool isProfiling() const { return options.printProfile || !options.profilePath.empty(); }

  /// Recursive, because the host can fault while it holds it.
  std::recursive_mutex mutex;
  const Options options = Options::readFromEnvironment();
  /// Null if there is none.
  const Card *const card = findCard(options.arch);
  /// Those that CUDA_VISIBLE_DEVICES leaves, in its order.
  const std::vector<int> visibleCards;
  /// The one whose context has been retained. A process has only one.
  std::optional<int> cardInUse;
  const char *callName = "";
  bool initialized = false;
  int contextRetains = 0;

  Memory memory;
  std::map<Address, uint64_t> allocations;
  uint64_t allocatedBytes = 0;
  PinnedMemory pinned;
  MappedMemory mapped{memory};
  Scheduler scheduler{memory};
  Streams streams{scheduler};
  Handles<cuda::EventHandle, Event> events{"event"};
  Handles<cuda::ModuleHandle, LoadedModule> modules{"module"};
  Handles<cuda::FunctionHandle, Function> functions{"function"};
  Handles<cuda::GraphHandle, Graph> graphs{"graph"};
  Handles<cuda::GraphExecHandle, GraphExec> graphExecs{"executable graph"};
  uint64_t launches = 0;
  Profile profile;

private:
  Machine();
  [[noreturn]] void stopAtException() const;
  void finishAtExit();

  Clock polled;
};

} // namespace eve::sim
