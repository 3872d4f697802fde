#include "runtime/hub/Progress.h"

#include "runtime/hub/Environment.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime::hub {

static constexpr double kStatusSeconds = 0.2;
static constexpr double kLineSeconds = 10;

Progress::Progress(std::string name, int64_t total, Console &console, bool isWanted)
    : name(std::move(name)), total(total), console(console),
      isShown(isWanted && getEnvironment().showsProgress) {}

Progress::~Progress() {
  if (first >= 0)
    console.writeAside(""); // Clears the status.
}

void Progress::show(int64_t done) {
  if (!isShown)
    return;
  if (first < 0) {
    first = done;
    sinceStart = sinceShown = {};
    console.writeAside(fmt::format("Downloading {} ({}{})\n", name, formatBytes(total),
                                   done > 0 ? ", from " + formatBytes(done) + " on" : ""));
  }
  bool isTerminal = console.getColumns() > 0;
  if (sinceShown.seconds() < (isTerminal ? kStatusSeconds : kLineSeconds) || done <= first ||
      done >= total)
    return;
  sinceShown = {};
  double speed = (done - first) / sinceStart.seconds();
  std::string line =
      fmt::format("  {:.0f}%, {} of {}, {}/s, {} left", 100.0 * done / total, formatBytes(done),
                  formatBytes(total), formatBytes(speed), formatDuration((total - done) / speed));
  if (isTerminal)
    console.showStatus(line);
  else
    console.writeAside(line + '\n');
}

} // namespace eve::runtime::hub
