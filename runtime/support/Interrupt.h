// What SIGINT, SIGTERM and SIGHUP do to a run.
#pragma once

#include <array>
#include <csignal>

namespace eve::runtime {

/// As shells report a process that a signal ended.
inline constexpr int kSignalStatusBase = 128;

/// While it lives, SIGINT, SIGTERM and SIGHUP only ask the program to stop, and a closed pipe or a
/// limit on a file's size fails a write rather than the process. Pressing Ctrl-C again quits.
class InterruptGuard {
public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard &) = delete;
  InterruptGuard &operator=(const InterruptGuard &) = delete;

private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
  std::array<struct sigaction, kSignals.size()> previous{};
};

/// Until there is something to save, those signals end the process at once. They do so by default,
/// except in the first process of a container, which this brings into line.
void endOnInterrupt();

/// The signal that has asked the program to stop, or 0.
int getInterrupt();
/// Acts as if a signal that another rank has had had come here too, if a guard lives.
void shareInterrupt(int signal);

/// Any thread that may wait or work for long calls this at least once a second. After a signal it
/// throws an `Error` whose status is 128 + the signal, which training answers by saving.
void checkInterrupt();

} // namespace eve::runtime
