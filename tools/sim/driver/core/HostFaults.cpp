#include "tools/sim/driver/core/HostFaults.h"

#include "tools/sim/driver/core/Machine.h"

#include <ucontext.h>

#include <csignal>

namespace eve::sim {

static struct sigaction previousSegv, previousBus, previousTrap;

#if defined(__x86_64__)
static constexpr greg_t kTrapFlag = 0x100;

/// The processor does not report a non-canonical address, but some register holds it.
static std::vector<Address> listSuspects(const siginfo_t &info, const ucontext_t &context) {
  if (info.si_code != SI_KERNEL)
    return {};
  return {context.uc_mcontext.gregs, context.uc_mcontext.gregs + REG_RIP};
}

/// Returns whether it was on.
static bool setSingleStep(ucontext_t &context, bool on) {
  greg_t &flags = context.uc_mcontext.gregs[REG_EFL];
  bool was = (flags & kTrapFlag) != 0;
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
  return was;
}
#else
static std::vector<Address> listSuspects(const siginfo_t &, const ucontext_t &context) {
  return {std::begin(context.uc_mcontext.regs), std::end(context.uc_mcontext.regs)};
}

/// Without it, a page that was opened stays open until the next copy is enqueued or runs.
static bool setSingleStep(ucontext_t &, bool) { return false; }
#endif

static void onFault(int signal, siginfo_t *info, void *opaque) {
  auto &context = *static_cast<ucontext_t *>(opaque);
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  if (machine.pinned.contains(info->si_addr)) {
    if (const Operation *copy = machine.pinned.findWriter(info->si_addr))
      stop(copy->name + ": the host touched the pinned target before the copy landed; wait for "
                        "its stream or for an event first");
    PinnedMemory::openPage(info->si_addr);
    setSingleStep(context, true);
    return;
  }
  if (machine.mapped.translate(info->si_addr)) {
    if (!machine.scheduler.isFinished(machine.scheduler.getEnqueued()))
      stop("the host touched mapped memory while the card had work; wait for every stream first");
    machine.mapped.giveToHost(machine.scheduler.getFinished());
    return;
  }
  for (Address suspect : listSuspects(*info, context))
    if (machine.memory.contains(suspect, 1))
      stop(fmt::format("the host dereferenced the device address {:#x}", suspect));
  // The instruction runs again, and faults again.
  sigaction(signal, signal == SIGSEGV ? &previousSegv : &previousBus, nullptr);
  if (info->si_code <= 0)
    std::raise(signal);
}

static void onStep(int signal, siginfo_t *, void *opaque) {
  if (!setSingleStep(*static_cast<ucontext_t *>(opaque), false)) {
    sigaction(signal, &previousTrap, nullptr);
    std::raise(signal);
    return;
  }
  Machine &machine = Machine::get();
  std::scoped_lock lock(machine.mutex);
  machine.pinned.protectTargets();
}

void catchHostFaults() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = onFault;
  sigaction(SIGSEGV, &action, &previousSegv);
  sigaction(SIGBUS, &action, &previousBus);
  action.sa_sigaction = onStep;
  sigaction(SIGTRAP, &action, &previousTrap);
}

} // namespace eve::sim
