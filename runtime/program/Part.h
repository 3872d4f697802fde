// Where the elements of a variable, as one device would have it, lie on a rank.
#pragma once

#include "runtime/program/Mesh.h"

#include <functional>
#include <span>

namespace eve::runtime {

/// As `program::Variable` describes it.
struct Sharding {
  struct Dimension {
    int64_t size = 1;
    Group splitOver = 0;
  };

  /// Outermost first.
  std::vector<Dimension> dimensions;
  Group sharedOutOver = 0;

  int64_t countElements() const;
  /// The axes of the mesh along which ranks have different blocks.
  Group getSplits() const;
};

/// Elements that are consecutive both in the whole variable and on a rank.
struct Stretch {
  int64_t whole = 0;
  int64_t held = 0;
  int64_t count = 0;
};

/// One rank's share of its block of a variable.
class Part {
public:
  Part(const Sharding &sharding, const Place &place);

  /// Among the elements of the block, padding included.
  Run getShare() const { return share; }

  /// Calls `visit` with all that the rank holds of `range` of the whole, rising, a batch at a time.
  /// A batch spans at most `limit` elements on either side, and skips at most `widestGap` at once,
  /// so one read or write can serve it.
  void forEachBatch(Run range, int64_t limit, int64_t widestGap,
                    const std::function<void(std::span<const Stretch>)> &visit) const;

private:
  /// A dimension, merged with those inside it that are not split.
  struct Cut {
    int64_t size = 1;
    int64_t first = 0;
    int64_t room = 1;
    int64_t wholeStride = 1;
    int64_t blockStride = 1;
  };

  void forEachStretch(size_t depth, int64_t whole, int64_t block, Run range,
                      const std::function<void(Stretch)> &visit) const;

  std::vector<Cut> cuts;
  Run share;
};

/// From the first element of `batch` to its last, on the side that `start` picks.
Run getSpan(std::span<const Stretch> batch, int64_t Stretch::*start);

} // namespace eve::runtime
