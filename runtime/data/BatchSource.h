#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace eve::runtime {

/// The rows of one micro-step. Each vector is [batch, pos].
struct Batch {
  std::vector<int32_t> tokens;
  std::vector<int32_t> targets;
  /// 1 where the target counts, else 0.
  std::vector<uint8_t> scored;
  /// Positions that are not padding.
  int64_t length = 0;
  /// The same for each row.
  std::vector<int32_t> lengths;
  /// Whether it is for a model with `rows`, which is told the lengths.
  bool isRagged = false;

  int64_t countScored() const { return std::ranges::count(scored, 1); }

  /// Makes it all padding.
  void clear(int64_t rows, int64_t rowLength) {
    tokens.assign(rows * rowLength, 0);
    targets.assign(rows * rowLength, 0);
    scored.assign(rows * rowLength, 0);
    lengths.assign(rows, 0);
    length = 0;
  }
};

/// Of `count` data ranks, the one at `index` takes every `count`th micro-batch.
struct DataRank {
  int64_t index = 0;
  int64_t count = 1;
};

/// A sequence of batches, which can be taken up again anywhere.
class BatchSource {
public:
  virtual ~BatchSource() = default;

  /// False at the end. Training data has none.
  virtual bool next(Batch &batch) = 0;

  /// Where the next batch comes from, as far as this rank knows. Only this rank can seek to it.
  virtual std::string getPosition() const = 0;
  /// Makes those of all ranks into one for a checkpoint, which any number of ranks can seek to.
  virtual std::string joinPositions(std::span<const std::string> positions) const {
    return positions.front();
  }
  /// An empty `position` is the start.
  virtual void seek(const std::string &position) = 0;
  /// As so many calls of `next`.
  virtual void skip(int64_t batches) {
    for (Batch batch; batches > 0; --batches)
      next(batch);
  }
};

} // namespace eve::runtime
