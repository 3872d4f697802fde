#include "runtime/device/ThreadPool.h"

#include "runtime/device/FlushDenormals.h"
#include "runtime/support/Error.h"
#include "runtime/support/Spin.h"
#include "runtime/support/Stopwatch.h"

#include <cassert>
#include <system_error>

namespace eve::runtime {
namespace {

/// Some microseconds: the usual wait between two phases.
constexpr int kSpins = 256;
/// Longer than nearly every wait within a step, so that threads sleep only between steps.
constexpr double kYieldSeconds = 2e-3;

constexpr unsigned kTaskBits = 32;
int64_t getTaskCount(uint64_t ticket) { return static_cast<int64_t>(ticket >> kTaskBits); }
int64_t getNextTask(uint64_t ticket) { return static_cast<uint32_t>(ticket); }
bool hasTask(uint64_t ticket) { return getNextTask(ticket) < getTaskCount(ticket); }

} // namespace

template <typename Condition>
void ThreadPool::Event::waitUntil(Condition condition) {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (condition())
      return;
    relax();
  }
  for (Stopwatch waited; waited.seconds() < kYieldSeconds; std::this_thread::yield())
    if (condition())
      return;
  ++sleepers;
  for (uint32_t seen = generation; !condition(); seen = generation)
    generation.wait(seen);
  --sleepers;
}

void ThreadPool::Event::notify() {
  if (sleepers == 0)
    return;
  ++generation;
  generation.notify_all();
}

ThreadPool::ThreadPool(std::span<std::byte *const> scratch) : callerScratch(scratch.front()) {
  try {
    for (std::byte *own : scratch.subspan(1))
      workers.emplace_back([this, own] { serve(own); });
  } catch (const std::system_error &error) {
    stop();
    fail("cannot start {} threads: {}. Pass a smaller --threads", scratch.size(), error.what());
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping = true;
  posted.notify();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::run(const Job &job) {
  if (job.tasks <= 1 || workers.empty()) {
    for (int64_t task = 0; task < job.tasks; ++task)
      job.function(job.arguments, task, job.tasks, job.workspace, callerScratch);
    return;
  }
  assert(job.tasks < int64_t{1} << (kTaskBits - 1) && "failed claims need room in the ticket");
  current = job;
  unfinished.store(job.tasks, std::memory_order_relaxed);
  ticket = static_cast<uint64_t>(job.tasks) << kTaskBits;
  posted.notify();
  runTasks(callerScratch);
  finished.waitUntil([this] { return unfinished == 0; });
}

void ThreadPool::serve(void *scratch) {
  FlushDenormals flush;
  while (!stopping) {
    runTasks(scratch);
    posted.waitUntil([this] { return hasTask(ticket) || stopping; });
  }
}

void ThreadPool::runTasks(void *scratch) {
  int64_t done = 0;
  for (uint64_t claim = ticket++; hasTask(claim); claim = ticket++, ++done)
    current.function(current.arguments, getNextTask(claim), current.tasks, current.workspace,
                     scratch);
  if (done > 0 && unfinished.fetch_sub(done) == done)
    finished.notify();
}

} // namespace eve::runtime
