#pragma once

#include "runtime/run/RunFolder.h"

namespace eve::runtime {

/// Writes a run's checkpoints, one at a time. All ranks call it in the same order, and a failure on
/// one is thrown on all.
///
/// Each rank writes its files, and then a receipt with their checksums. A thread of the leader
/// waits for the receipts and publishes the checkpoint, whatever training is doing by then.
class Saver {
public:
  enum class Pace : uint8_t {
    /// From a copy, on any rank that has room for one.
    Background,
    /// From the device, with no more memory.
    Foreground,
  };
  struct Saved {
    Path folder;
    /// From the start until it was published.
    double seconds = 0;
    /// In the background: the part of that which held training up.
    double heldSeconds = 0;
    /// Whether this rank had to write in the foreground, against `Pace::Background`.
    bool lackedRoom = false;

    /// A line for the user.
    std::string describe() const;
  };
  struct Options {
    Frozen frozen;
    /// For `RunFolder::prune`.
    int64_t keep = 0;
    /// The leader calls it on any thread before publishing, so that no checkpoint is ahead of the
    /// log.
    std::function<void()> syncLog;
  };

  Saver(const program::Program &program, Device &device, RunFolder &folder, Team &team,
        Options options);
  ~Saver();

  /// The save before must have been collected. When this returns, the device may go on.
  void start(const Record &record, Pace pace);
  /// The save under way, if it has been published. With none under way, these make no exchange.
  std::optional<Saved> poll() { return collect(/*waits=*/false); }
  std::optional<Saved> wait() { return collect(/*waits=*/true); }

private:
  struct Job;

  std::optional<Saved> collect(bool waits);
  bool isPublished(bool waits);
  void publish(const Job &current);
  void discard();

  Device &device;
  RunFolder &folder;
  Team &team;
  Options options;
  CheckpointPlan plan;
  std::unique_ptr<Job> job;
};

} // namespace eve::runtime
