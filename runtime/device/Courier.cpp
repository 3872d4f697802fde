#include "runtime/device/Courier.h"

#include "runtime/device/FlushDenormals.h"
#include "runtime/support/Error.h"

#include <cstring>
#include <system_error>

namespace eve::runtime {

static void copyAlone(const Collective &collective) {
  for (const Transfer &transfer : collective.transfers)
    if (transfer.output != transfer.input)
      std::memcpy(transfer.output, transfer.input,
                  transfer.elements * getElementBytes(transfer.element));
}

Courier::~Courier() {
  if (!thread.joinable())
    return;
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  changed.notify_all();
  thread.join();
}

int64_t Courier::start(const Collective &collective) {
  if (isAlone(collective)) {
    send(collective);
    return 0;
  }
  if (!thread.joinable()) {
    try {
      thread = std::thread([this] { serve(); });
    } catch (const std::system_error &error) {
      fail("cannot start a thread to communicate: {}. Pass a smaller --threads", error.what());
    }
  }
  {
    std::scoped_lock lock(mutex);
    queue.push_back(&collective);
  }
  changed.notify_all();
  return ++started;
}

void Courier::wait(int64_t ticket) {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return finished >= ticket || failure; });
  if (failure)
    std::rethrow_exception(failure);
}

void Courier::perform(const Collective &collective) {
  if (!isAlone(collective))
    wait(started);
  send(collective);
}

void Courier::send(const Collective &collective) {
  if (isAlone(collective) && collective.kind != Collective::Kind::AllToAll)
    copyAlone(collective);
  else if (transport)
    transport->perform(collective);
  else
    fail("the device has no transport to the other ranks of {}", describeGroup(collective.group));
}

void Courier::serve() {
  FlushDenormals flush; // As in the foreground, so that both give the same sums.
  std::unique_lock lock(mutex);
  while (!failure) {
    changed.wait(lock, [&] { return stopping || !queue.empty(); });
    if (stopping)
      return;
    const Collective &next = *queue.front();
    queue.pop_front();
    lock.unlock();
    std::exception_ptr thrown;
    try {
      send(next);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    failure = thrown;
    ++finished;
    changed.notify_all();
  }
}

} // namespace eve::runtime
