#pragma once

#include "runtime/support/Console.h"
#include "runtime/support/Stopwatch.h"

#include <cstdint>

namespace eve::runtime::hub {

/// Tells how a download is going: in a terminal's last line, or else in a few lines on standard
/// error.
class Progress {
public:
  Progress(std::string name, int64_t total, Console &console, bool isWanted);
  ~Progress();

  void show(int64_t done);

private:
  std::string name;
  int64_t total;
  Console &console;
  bool isShown;
  /// What there was at the first call.
  int64_t first = -1;
  Stopwatch sinceStart;
  Stopwatch sinceShown;
};

} // namespace eve::runtime::hub
