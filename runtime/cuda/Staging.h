#pragma once

#include "runtime/cuda/Driver.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

namespace eve::runtime {

/// Copies between the host and a card, in a stream's order, through a ring of pinned memory. The
/// host waits only for data that it asks for, or when the ring is full.
class Staging {
public:
  /// Enough for the batches of several steps.
  static constexpr int64_t kRingBytes = 32 << 20;
  /// Longer copies go in pieces, so that the host fills one while the card takes another.
  static constexpr int64_t kPieceBytes = kRingBytes / 8;
  static constexpr int64_t kMostCopies = 1024;

  explicit Staging(cu::Stream stream);

  /// `data` may change as soon as this returns.
  void write(cu::Pointer to, std::span<const std::byte> data);
  void read(cu::Pointer from, std::span<std::byte> data);
  /// The result waits for the bytes and copies them out.
  std::function<void(std::span<std::byte>)> readLater(cu::Pointer from, int64_t bytes);

private:
  /// Takes the bytes of a piece that has arrived, and where in the whole it belongs.
  using Receiver = std::function<void(std::span<const std::byte> piece, int64_t offset)>;

  struct Copy {
    /// Counts on as the ring wraps.
    int64_t position = 0;
    int64_t bytes = 0;
    Receiver receiver;
    int64_t offset = 0;
  };

  void startReading(cu::Pointer from, int64_t bytes, const Receiver &receiver);
  /// Finds room for `copy`, and has `enqueue` put it on the stream.
  void start(Copy copy, const std::function<void(std::byte *pinned)> &enqueue);
  /// Waits until `count` copies have ended in all.
  void finish(int64_t count);

  int64_t countStarted() const { return finished + std::ssize(copies); }
  std::byte *locate(const Copy &copy) const { return ring.get() + copy.position % kRingBytes; }

  cu::Stream stream;
  cu::OwnedPinned ring;
  /// Copy n is followed by event n % kMostCopies.
  std::vector<cu::OwnedEvent> events;
  /// Those under way, the oldest first.
  std::deque<Copy> copies;
  int64_t finished = 0;
  int64_t end = 0;
};

} // namespace eve::runtime
