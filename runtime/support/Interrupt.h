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

/// The signal that has asked the program to stop, or 0.
int getInterrupt();

} // namespace eve::runtime
