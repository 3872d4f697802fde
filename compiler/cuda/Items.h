#pragma once

#include "compiler/cuda/KernelBuilder.h"

namespace eve::cuda {

/// Some axes cut into the vectors that single threads take. Neighbouring items are neighbours in
/// memory, so a warp's accesses coalesce.
class Items {
public:
  /// The vectors are as wide as one access to any of `tensors` can be.
  Items(AxesRef axes, mlir::ValueRange tensors);
  Items(AxesRef axes, int64_t mostLanes);

  int64_t getCount() const { return volume(axes) / lanes; }
  int64_t getLanes() const { return lanes; }
  /// The same vectors at one position of `outer`, which must not hold their own axis.
  Items without(AxesRef outer) const;
  /// Adds the position of an item to `outer`.
  Point locate(const Point &outer, Expr item) const;

private:
  Axes axes;
  int64_t lanes;
};

} // namespace eve::cuda
