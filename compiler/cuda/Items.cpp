#include "compiler/cuda/Items.h"

#include "compiler/analysis/Layouts.h"

#include <numeric>

using namespace mlir;

namespace eve::cuda {

constexpr int64_t kMostLanes = 8;

Items::Items(AxesRef axes, int64_t mostLanes)
    : axes(axes), lanes(axes.empty() ? 1 : std::gcd(mostLanes, axes.back().getSize())) {}

Items::Items(AxesRef axes, ValueRange tensors) : Items(axes, kMostLanes) {
  if (axes.empty())
    return;
  for (ViewType view : llvm::map_range(tensors, getLayout))
    if (int64_t step = view.getStride(axes.back()) * view.getElementBytes())
      lanes = std::gcd(lanes, std::max<int64_t>(1, kVectorBytes / step));
}

Items Items::without(AxesRef outer) const {
  Items rest = *this;
  rest.axes = subtract(axes, outer);
  return rest;
}

Point Items::locate(const Point &outer, Expr item) const {
  if (axes.empty())
    return outer;
  int64_t vectors = axes.back().getSize() / lanes;
  Expr first = (axes.size() == 1 ? item : item % vectors) * lanes;
  return outer.withElement(AxesRef(axes).drop_back(), item / vectors)
      .withVector(axes.back(), first, lanes);
}

} // namespace eve::cuda
