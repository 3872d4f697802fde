#pragma once

#include "runtime/hub/Hub.h"
#include "runtime/support/Interrupt.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <thread>

namespace eve::runtime {

/// Keeps up to `depth` items of each producer ready. The producers share at most `mostThreads`
/// threads, and so the memory that they need only while they work. None runs on two at once.
template <typename Item>
class Prefetcher {
public:
  using Producers = std::map<int64_t, std::function<Item()>>;

  Prefetcher(Producers producers, size_t depth, size_t mostThreads) : depth(depth) {
    for (auto &[key, produce] : producers)
      feeds[key].produce = std::move(produce);
    while (threads.size() < std::min(feeds.size(), mostThreads))
      threads.emplace_back([this](const std::stop_token &stop) { work(stop); });
  }

  /// A producer's error is thrown in its turn, after the items before it. A signal ends a wait.
  Item take(int64_t key) {
    constexpr std::chrono::milliseconds kPoll(50);
    Feed &feed = feeds.at(key);
    std::unique_lock lock(mutex);
    while (!changed.wait_for(lock, kPoll, [&] { return !feed.ready.empty() || feed.error; }))
      checkInterrupt();
    if (feed.ready.empty())
      std::rethrow_exception(feed.error);
    Item item = std::move(feed.ready.front());
    feed.ready.pop_front();
    changed.notify_all();
    return item;
  }

private:
  struct Feed {
    std::function<Item()> produce;
    std::deque<Item> ready;
    std::exception_ptr error;
    bool isBusy = false;
  };

  /// Null if none can use a thread.
  Feed *findEmptiest() {
    Feed *emptiest = nullptr;
    for (auto &[key, feed] : feeds)
      if (!feed.isBusy && !feed.error &&
          feed.ready.size() < (emptiest ? emptiest->ready.size() : depth))
        emptiest = &feed;
    return emptiest;
  }

  void work(const std::stop_token &stop) {
    StopScope scope(stop);
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [&] { return findEmptiest() != nullptr; }) &&
           !stop.stop_requested()) {
      Feed &feed = *findEmptiest();
      feed.isBusy = true;
      lock.unlock();
      try {
        Item item = feed.produce();
        lock.lock();
        feed.ready.push_back(std::move(item));
      } catch (...) {
        if (!lock.owns_lock())
          lock.lock();
        feed.error = std::current_exception();
      }
      feed.isBusy = false;
      changed.notify_all();
    }
  }

  size_t depth;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::map<int64_t, Feed> feeds;
  /// Last, so that they end before the others.
  std::vector<std::jthread> threads;
};

} // namespace eve::runtime
