#include "runtime/support/Interrupt.h"

#include "runtime/support/Error.h"

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace eve::runtime {
namespace {

/// Launchers pass on a signal that their child has had already. Only a later one is a person's.
constexpr int64_t kEchoMilliseconds = 1000;

std::atomic<bool> isGuarded = false;
std::atomic<int> received = 0;
std::atomic<int64_t> receivedAt = 0;

[[noreturn]] void quit(int signal) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &held, nullptr);
  std::raise(signal);
  _exit(kSignalStatusBase + signal); // The first process of a container outlives that.
}

void noteSignal(int signal) {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  if (received == 0) {
    receivedAt = now;
    received = signal;
  } else if (signal == SIGINT && now - receivedAt > kEchoMilliseconds) {
    quit(SIGINT);
  }
}

} // namespace

InterruptGuard::InterruptGuard() {
  for (size_t i = 0; i < kSignals.size(); ++i) {
    int signal = kSignals[i];
    sigaction(signal, nullptr, &previous[i]);
    if (signal == SIGHUP && previous[i].sa_handler == SIG_IGN)
      continue; // Under nohup.
    struct sigaction action{};
    action.sa_handler = signal == SIGPIPE || signal == SIGXFSZ ? SIG_IGN : noteSignal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  isGuarded = true;
}

InterruptGuard::~InterruptGuard() {
  isGuarded = false;
  // A program that is on its way out must not be killed by an echo of the signal.
  for (size_t i = 0; i < kSignals.size() && received == 0; ++i)
    sigaction(kSignals[i], &previous[i], nullptr);
  received = 0;
}

void endOnInterrupt() {
  for (int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, quit) == SIG_IGN && signal == SIGHUP)
      std::signal(signal, SIG_IGN); // Under nohup.
}

int getInterrupt() { return received; }

void shareInterrupt(int signal) {
  if (isGuarded && received == 0)
    noteSignal(signal);
}

void checkInterrupt() {
  if (int signal = received; signal != 0)
    throw Error(static_cast<ExitStatus>(kSignalStatusBase + signal), "interrupted by a signal");
}

} // namespace eve::runtime
