#pragma once

#include "runtime/cuda/Driver.h"

#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace eve::runtime {

/// Notices NCCL's work standing still, on the host or on the current card. It leaves the card alone
/// until nothing has started for half the limit.
class StallWatch {
public:
  /// A limit of 0 is none. `stream` must be idle when the watch ends.
  StallWatch(double limitSeconds, cu::Stream stream);

  /// `start` may block, and may leave work on the stream.
  void follow(std::string name, const std::function<void()> &start);

  /// For another thread, with the time since its last call. Says what has stood still for too long.
  std::optional<std::string> findStall(double seconds);

private:
  /// More than the driver lets the host run ahead.
  static constexpr int64_t kRemembered = 4096;

  struct Work {
    std::string name;
    cu::OwnedEvent ending;
  };

  void awaitCard();

  double limitSeconds;
  cu::Stream stream;
  int device = 0;
  std::mutex mutex;
  std::vector<Work> ring = std::vector<Work>(kRemembered);
  /// How many have been begun, put on the stream, and seen to end.
  int64_t begun = 0, enqueued = 0, ended = 0;
  double quietSeconds = 0;
  enum class Waiter : uint8_t { Absent, Starting, Waiting } waiterState = Waiter::Absent;
  std::jthread waiter;
};

} // namespace eve::runtime
