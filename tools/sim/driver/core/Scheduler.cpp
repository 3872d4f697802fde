#include "tools/sim/driver/core/Scheduler.h"

#include <algorithm>
#include <chrono>

namespace eve::sim {

static uint64_t countIn(const Clock &clock, size_t lane) {
  return lane < clock.size() ? clock[lane] : 0;
}

void join(Clock &clock, const Clock &other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t lane = 0; lane < other.size(); ++lane)
    clock[lane] = std::max(clock[lane], other[lane]);
}

bool includes(const Clock &clock, const Clock &other) {
  for (size_t lane = 0; lane < other.size(); ++lane)
    if (countIn(clock, lane) < other[lane])
      return false;
  return true;
}

uint32_t Scheduler::addLane() {
  enqueued.push_back(0);
  return enqueued.size() - 1;
}

Clock Scheduler::enqueue(uint32_t lane, Clock after, std::shared_ptr<const Work> work) {
  join(after, finished);
  after.resize(enqueued.size());
  after[lane] = ++enqueued[lane];
  Operation operation{work->name, lane, after};
  if (work->onEnqueue)
    work->onEnqueue(operation);
  pending.push_back({std::move(operation), std::move(work)});
  return after;
}

void Scheduler::run(const Clock &clock) {
  using Time = std::chrono::steady_clock;
  for (auto next = pending.begin(); next != pending.end();) {
    const Operation &operation = next->operation;
    if (countIn(clock, operation.stream) < operation.clock[operation.stream]) {
      ++next;
      continue;
    }
    Time::time_point start = Time::now();
    memory.begin(operation);
    next->work->run(operation);
    busySeconds += std::chrono::duration<double>(Time::now() - start).count();
    next = pending.erase(next);
  }
}

void Scheduler::finish(const Clock &clock) {
  run(clock);
  join(finished, clock);
}

} // namespace eve::sim
