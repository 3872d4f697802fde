// Runs the card's work as late as the documented order allows: only when the host waits for it, and
// nothing that the host does not wait for.
#pragma once

#include "tools/sim/ptx/Simulator.h"

#include <functional>
#include <list>

namespace eve::sim {

/// A set of operations: the first `clock[lane]` of each lane. A lane is a stream or a graph's
/// branch.
using Clock = std::vector<uint64_t>;

/// Adds the operations of `other` to `clock`.
void join(Clock &clock, const Clock &other);
bool includes(const Clock &clock, const Clock &other);

/// What a call puts on a stream. A graph enqueues the same work at each launch.
struct Work {
  std::string name;
  std::function<void(const Operation &)> run;
  /// Optional.
  std::function<void(const Operation &)> onEnqueue;
};

class Scheduler {
public:
  explicit Scheduler(Memory &memory) : memory(memory) {}

  uint32_t addLane();
  /// `after` must include the lane's last operation. Returns it with the new one added.
  Clock enqueue(uint32_t lane, Clock after, std::shared_ptr<const Work> work);
  /// Runs the work, as the card may at any time. That orders nothing for the host.
  void run(const Clock &clock);
  /// Runs the work, for which the host waits.
  void finish(const Clock &clock);

  bool isFinished(const Clock &clock) const { return includes(finished, clock); }
  const Clock &getEnqueued() const { return enqueued; }
  const Clock &getFinished() const { return finished; }
  size_t countPending() const { return pending.size(); }
  /// The host's time spent in running work, which stands in for the card's.
  double getBusySeconds() const { return busySeconds; }

private:
  struct Pending {
    Operation operation;
    std::shared_ptr<const Work> work;
  };

  Memory &memory;
  std::list<Pending> pending;
  Clock enqueued, finished;
  double busySeconds = 0;
};

} // namespace eve::sim
