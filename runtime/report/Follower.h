#pragma once

#include "runtime/report/RunFacts.h"
#include "runtime/support/Console.h"
#include "runtime/support/File.h"

#include <sys/types.h>

namespace eve::runtime {

struct FollowerPlan {
  /// Where these are empty, the client's own variables and defaults count.
  std::string project;
  std::string name;
  /// How long the end of the run may wait for the client.
  double waitSeconds = 0;
};

/// A side process, follow.py, that passes metrics.jsonl on to Weights & Biases. Training sends it
/// nothing but how it ended, so whatever the process does, it cannot hold up a step.
class Follower {
public:
  /// The run in `folder` goes on after `step`. Fails if there is no Python.
  Follower(const FollowerPlan &plan, const Path &folder, const RunFacts &facts, int64_t step,
           Console &console);
  /// Kills what is left of the process.
  ~Follower();
  Follower(const Follower &) = delete;
  Follower &operator=(const Follower &) = delete;

  /// Passes on what the process has said, and fails if it has ended. It never waits.
  void check();
  /// Gives the process a bounded time to send the rest, and warns if it does not.
  void finish(bool isWell);

private:
  /// Takes what comes within `milliseconds`. False once the process has ended.
  bool listen(int milliseconds);
  std::string explainEnd() const;

  Console &console;
  /// Holds the script, its settings and its log.
  Path home;
  std::string python;
  double waitSeconds;
  int socket = -1;
  pid_t process = 0;
  std::string problem;
  bool isDone = false;
};

} // namespace eve::runtime
