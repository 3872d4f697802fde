#include "runtime/cuda/StallWatch.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace eve::runtime {

StallWatch::StallWatch(double limitSeconds, cu::Stream stream)
    : limitSeconds(limitSeconds), stream(stream) {
  cu::getDriver().getCurrentDevice(&device);
}

void StallWatch::follow(std::string name, const std::function<void()> &start) {
  std::unique_lock lock(mutex);
  Work &work = ring[begun++ % kRemembered];
  work.name = std::move(name);
  ended = std::max(ended, begun - kRemembered);
  quietSeconds = 0;
  lock.unlock();
  start();
  if (!work.ending)
    work.ending = cu::createEvent(cu::kEventDisableTiming);
  cu::getDriver().recordEvent(work.ending.get(), stream);
  lock.lock();
  ++enqueued;
}

std::optional<std::string> StallWatch::findStall(double seconds) {
  std::scoped_lock lock(mutex);
  if (limitSeconds == 0 || ended == begun)
    return std::nullopt;
  quietSeconds += seconds;
  if (quietSeconds >= limitSeconds / 2 && waiterState == Waiter::Absent && ended < enqueued) {
    waiterState = Waiter::Starting;
    waiter = std::jthread([this] { awaitCard(); });
    return std::nullopt;
  }
  if (quietSeconds < limitSeconds)
    return std::nullopt;
  bool isKnown = waiterState != Waiter::Starting; // The driver itself may not answer.
  return fmt::format("{}{} has not ended after {}. A card may hang, or NCCL may have no working "
                     "path between cards: run with NCCL_DEBUG=INFO, and try NCCL_P2P_DISABLE=1, "
                     "NCCL_IB_DISABLE=1 or another NCCL_SOCKET_IFNAME. If a rank is only slow, "
                     "raise --collective-timeout",
                     ring[(isKnown ? ended : begun - 1) % kRemembered].name,
                     isKnown ? "" : ", or a collective before it,", formatDuration(limitSeconds));
}

/// The card's errors are left to the thread that gives it work.
void StallWatch::awaitCard() {
  const cu::Driver &driver = cu::getDriver();
  cu::Context context = nullptr;
  driver.retainContext.unchecked(&context, device);
  driver.setContext.unchecked(context);
  driver.releaseContext.unchecked(device); // The card holds it too.
  std::unique_lock lock(mutex);
  waiterState = Waiter::Waiting;
  for (int64_t last = enqueued; ended < last; quietSeconds = 0) {
    int64_t awaited = ended;
    lock.unlock();
    driver.waitForEvent.unchecked(ring[awaited % kRemembered].ending.get());
    lock.lock();
    ended = std::max(ended, awaited + 1);
  }
  waiterState = Waiter::Absent;
}

} // namespace eve::runtime
