// The state of the double of libnccl.
#pragma once

#include "tools/sim/driver/core/Machine.h"
#include "tools/sim/driver/nccl/Group.h"

namespace eve::sim::nccl {

struct Library {
  static Library &get() {
    static auto *library = new Library;
    return *library;
  }

  /// A launch that has been enqueued, and has not run.
  struct Pending {
    Clock clock;
    const Group *group;
  };

  Handles<CommunicatorHandle, Communicator> communicators{"communicator"};
  Network network;
  std::deque<Pending> pending;
  Clock lastLaunch;
};

/// What a thread has called since ncclGroupStart.
struct OpenGroup {
  static OpenGroup &get() {
    thread_local OpenGroup group;
    return group;
  }

  int depth = 0;
  std::shared_ptr<Group> calls;
};

/// Runs a function that succeeds unless it stops the process.
template <typename Body>
Result call(const char *name, Body &&body) {
  Machine::call(name, [&](Machine &machine) { body(machine, Library::get()); });
  return Result::Success;
}

} // namespace eve::sim::nccl
