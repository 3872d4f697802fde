#pragma once

#include "runtime/transport/Transport.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

namespace eve::runtime {

/// Performs collectives on host memory one at a time, in the order in which it is given them. Those
/// in the background have a thread of their own, which starts with the first of them.
class Courier {
public:
  /// Groups of one member need no `transport`.
  Courier(Transport *transport, const Place &place) : transport(transport), place(place) {}
  ~Courier();

  /// Returns a ticket for `wait`. Until then, `collective` and its memory must be left alone.
  int64_t start(const Collective &collective);
  /// Throws what any collective in the background threw.
  void wait(int64_t ticket);
  /// Returns when it is done.
  void perform(const Collective &collective);

private:
  bool isAlone(const Collective &collective) const { return place.getSize(collective.group) == 1; }
  void send(const Collective &collective);
  void serve();

  Transport *transport;
  Place place;
  int64_t started = 0;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<const Collective *> queue;
  int64_t finished = 0;
  std::exception_ptr failure;
  bool stopping = false;
  std::thread thread;
};

} // namespace eve::runtime
