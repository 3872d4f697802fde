#include "tools/sim/driver/core/Machine.h"

#include "tools/sim/driver/core/HostFaults.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>

namespace eve::sim {

Machine &Machine::get() {
  // It is never destroyed, because the program's own destructors may still call the driver.
  static auto *machine = new Machine;
  return *machine;
}

/// As the driver does, it stops at the first entry that is not a card's number.
static std::vector<int> findVisibleCards(int count) {
  std::vector<int> cards;
  const char *listed = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!listed) {
    cards.resize(count);
    std::iota(cards.begin(), cards.end(), 0);
    return cards;
  }
  std::istringstream list(listed);
  for (int card = 0; list >> card && card >= 0 && card < count; list.ignore(1))
    cards.push_back(card);
  return cards;
}

Machine::Machine() : visibleCards(findVisibleCards(card ? options.cards : 0)) {
  catchHostFaults();
  std::atexit([] { call("exit", [](Machine &machine) { machine.finishAtExit(); }); });
}

void Machine::stopAtException() const {
  std::fflush(nullptr);
  try {
    throw;
  } catch (const Fault &fault) {
    stop(fault.what());
  } catch (const std::exception &error) {
    stop(fmt::format("{}: {}", callName, error.what()));
  }
}

void Machine::finishAtExit() {
  // A fault in work that nobody waited for is still a fault.
  scheduler.finish(Clock(scheduler.getEnqueued()));
  // The ranks of a job share the options, so only one of them reports.
  if (cardInUse && *cardInUse != visibleCards.front())
    return;
  if (options.printProfile) {
    std::fflush(stdout);
    std::fputs(profile.formatText().c_str(), stderr);
  }
  if (options.profilePath.empty())
    return;
  std::ofstream file(options.profilePath);
  file << profile.formatJson(card ? card->name : "none");
  file.close();
  require(file.good(), "cannot write the profile to '{}': {}", options.profilePath,
          std::strerror(errno));
}

void Machine::requireInitialized() const {
  require(initialized, "cuInit must have succeeded first");
}

bool &Machine::isContextCurrent() {
  thread_local bool current = false;
  return current;
}

void Machine::requireContext() const {
  requireInitialized();
  require(isContextCurrent(), "no context is current on this thread; retaining the primary context "
                              "does not make it so, cuCtxSetCurrent does");
  require(contextRetains > 0, "the current context has been released");
}

void Machine::resetContext() {
  waitForAll();
  graphExecs.clear();
  graphs.clear();
  functions.clear();
  modules.clear();
  events.clear();
  streams.clear();
  pinned.clear();
  mapped.clear();
  for (auto [address, bytes] : std::exchange(allocations, {}))
    memory.free(address);
  allocatedBytes = 0;
}

void Machine::requireDeviceRange(std::string_view what, Address address, uint64_t bytes) const {
  if (memory.contains(address, bytes))
    return;
  require(memory.contains(address, 1), "{} is at {:#x}, which is in no live device allocation",
          what, address);
  violate("{}, {} bytes at {:#x}, passes the end of its allocation", what, bytes, address);
}

uint64_t Machine::getTotalBytes() const {
  return options.memoryBytes != 0 ? options.memoryBytes : card->memoryGiB << 30;
}

void Machine::submit(cuda::StreamHandle handle, HostCall::Kind kind, uint64_t bytes, Work work) {
  Stream &stream = streams[handle];
  mapped.giveToCard(scheduler.getFinished());
  std::string name = work.name;
  streams.submit(stream, std::move(work));
  if (isProfiling() && !stream.captured)
    profile.timeline.push_back({kind, std::move(name), bytes, scheduler.countPending()});
}

void Machine::wait(const Clock &clock) {
  scheduler.finish(clock);
  log(HostCall::Kind::Wait);
}

void Machine::waitForAll() {
  require(!streams.isAnyCapturing(),
          "it waits for the whole context, which is not allowed while a stream is being captured");
  wait(Clock(scheduler.getEnqueued()));
}

bool Machine::poll(const Clock &clock) {
  if (includes(polled, clock))
    scheduler.finish(clock);
  join(polled, clock);
  return scheduler.isFinished(clock);
}

void Machine::log(HostCall::Kind kind, uint64_t bytes) {
  if (isProfiling())
    profile.timeline.push_back({kind, callName, bytes, scheduler.countPending()});
}

} // namespace eve::sim
