#pragma once

#include "runtime/hub/Hub.h"
#include "runtime/support/Interrupt.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

namespace eve::runtime {

/// Calls `produce` on a thread of its own, and keeps up to `depth` of its items ready.
template <typename Item>
class Prefetcher {
public:
  Prefetcher(std::function<Item()> produce, size_t depth)
      : produce(std::move(produce)), depth(depth),
        thread([this](const std::stop_token &stop) { work(stop); }) {}

  /// An error of `produce` is thrown in its turn, after the items before it. A signal ends a wait.
  Item take() {
    constexpr std::chrono::milliseconds kPoll(50);
    std::unique_lock lock(mutex);
    while (!changed.wait_for(lock, kPoll, [&] { return !ready.empty() || error; }))
      checkInterrupt();
    if (ready.empty())
      std::rethrow_exception(error);
    Item item = std::move(ready.front());
    ready.pop_front();
    changed.notify_all();
    return item;
  }

private:
  void work(const std::stop_token &stop) try {
    StopScope scope(stop);
    for (;;) {
      Item item = produce();
      std::unique_lock lock(mutex);
      ready.push_back(std::move(item));
      changed.notify_all();
      changed.wait(lock, stop, [&] { return ready.size() < depth; });
      if (stop.stop_requested())
        return;
    }
  } catch (...) {
    std::scoped_lock lock(mutex);
    error = std::current_exception();
    changed.notify_all();
  }

  std::function<Item()> produce;
  size_t depth;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<Item> ready;
  std::exception_ptr error;
  /// Last, so that it starts after the others and ends before them.
  std::jthread thread;
};

} // namespace eve::runtime
