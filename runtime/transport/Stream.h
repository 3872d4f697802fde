#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace eve::runtime {

/// Pieces of memory that are read or written as if they were one, so that small tensors share a
/// round and large ones take many.
template <typename Byte>
class Stream {
public:
  void append(Byte *start, int64_t bytes) {
    if (bytes > 0)
      pieces.emplace_back(start, bytes);
    left += bytes;
  }

  int64_t getBytesLeft() const { return left; }

  /// Moves on by up to `most` bytes and returns how many. It calls `visit` with each stretch of
  /// them, and with how many bytes came before that stretch.
  template <typename Visit>
  int64_t advance(int64_t most, Visit visit) {
    int64_t done = 0;
    while (done < most && current < pieces.size()) {
      std::span<Byte> &piece = pieces[current];
      int64_t bytes = std::min(most - done, std::ssize(piece));
      visit(piece.first(bytes), done);
      done += bytes;
      piece = piece.subspan(bytes);
      current += piece.empty();
    }
    left -= done;
    return done;
  }

  int64_t copyTo(std::byte *cell, int64_t most) {
    return advance(most, [cell](std::span<Byte> stretch, int64_t offset) {
      std::memcpy(cell + offset, stretch.data(), stretch.size());
    });
  }

  /// `cell` may be the very memory that comes next.
  int64_t copyFrom(const std::byte *cell, int64_t most) {
    return advance(most, [cell](std::span<Byte> stretch, int64_t offset) {
      if (stretch.data() != cell + offset)
        std::memmove(stretch.data(), cell + offset, stretch.size());
    });
  }

private:
  std::vector<std::span<Byte>> pieces;
  size_t current = 0;
  int64_t left = 0;
};

using Source = Stream<const std::byte>;
using Sink = Stream<std::byte>;

} // namespace eve::runtime
