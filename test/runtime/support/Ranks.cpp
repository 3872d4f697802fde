#include "test/runtime/support/Ranks.h"

#include "runtime/cluster/Member.h"

#include <unistd.h>

#include <atomic>
#include <thread>

namespace eve::test {

using namespace runtime;

Launch makeLaunch(int64_t size) {
  static std::atomic<int> jobs = 0;
  return {.size = size, .job = fmt::format("test {} {}", getpid(), ++jobs)};
}

void runRanks(int64_t size, const std::function<void(Cluster &)> &body) {
  runRanks(makeLaunch(size), body);
}

void runRanks(const Launch &launch, const std::function<void(Cluster &)> &body) {
  std::vector<std::jthread> threads;
  for (Launch own = launch; own.rank < own.size; ++own.rank)
    threads.emplace_back([own, &body] {
      std::unique_ptr<Cluster> cluster = joinCluster(own, {}, Seconds(60));
      try {
        body(*cluster);
      } catch (const Error &error) {
        cluster->abort(error);
      }
    });
}

} // namespace eve::test
