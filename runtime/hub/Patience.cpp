#include "runtime/hub/Patience.h"

#include "runtime/hub/Environment.h"
#include "runtime/hub/Hub.h"
#include "runtime/support/Interrupt.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>
#include <thread>

namespace eve::runtime {

static thread_local std::stop_token stopOfThread;

StopScope::StopScope(std::stop_token token)
    : outer(std::exchange(stopOfThread, std::move(token))) {}

StopScope::~StopScope() { stopOfThread = std::move(outer); }

namespace hub {
namespace {

constexpr double kNapSeconds = 0.05;
constexpr double kFirstWait = 0.25;
constexpr double kLongestOwnWait = 16;
/// The hub's quotas last for five minutes.
constexpr double kLongestAskedWait = 900;
/// A mistyped path must not take a minute to fail on a machine with no network.
constexpr int kContactRetries = 2;

} // namespace

void Patience::check() const {
  if (stopOfThread.stop_requested())
    fail("cannot {}: it is no longer wanted", task);
  if (age.seconds() >= grace)
    checkInterrupt();
}

void Patience::sleep(double seconds) const {
  for (Stopwatch slept; slept.seconds() < seconds;) {
    check();
    std::this_thread::sleep_for(std::chrono::duration<double>(kNapSeconds));
  }
}

void Patience::endure(const Setback &setback) {
  int retries = getEnvironment().retries;
  ++setbacks;
  if (setback.stage == Setback::Stage::FirstContact &&
      (!triesContactAgain || setbacks > std::min(retries, kContactRetries)))
    giveUp(HubError::Cause::Unreachable,
           fmt::format("{}. Check the network, HF_ENDPOINT and https_proxy", setback.what()));
  if (setbacks > retries)
    giveUp(HubError::Cause::Troubled,
           fmt::format("{}, and the retries are used up. Try again later, or raise "
                       "EVE_HUB_RETRIES from {}",
                       setback.what(), retries));
  // Servers hang up on a reader that has paused, which is no news.
  if (setback.stage == Setback::Stage::Body && setbacks == 1)
    return;
  double wait = setback.wait ? std::min(*setback.wait, kLongestAskedWait)
                             : std::min(std::ldexp(kFirstWait, setbacks - 1), kLongestOwnWait);
  if (setback.stage != Setback::Stage::FirstContact)
    console.warn(fmt::format("cannot {} yet: {}. Retry {} of {} in {}", task, setback.what(),
                             setbacks, retries, formatDuration(std::ceil(wait))));
  sleep(wait);
}

void Patience::giveUp(HubError::Cause cause, std::string_view reason) const {
  throw HubError(cause, fmt::format("cannot {}: {}", task, reason));
}

} // namespace hub
} // namespace eve::runtime
