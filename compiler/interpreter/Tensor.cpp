#include "compiler/interpreter/Tensor.h"

namespace eve::interpreter {

Tensor::Tensor(AxesRef order, Elements elements) : axes(order), elements(std::move(elements)) {
  assert(std::ssize(this->elements) == volume(order));
}

Elements Tensor::read(AxesRef order) const {
  assert(hasAll(order, axes));
  std::vector<int64_t> offsets{0};
  for (AxisAttr axis : order) {
    const AxisAttr *found = llvm::find(axes, axis);
    int64_t stride = found == axes.end() ? 0 : volume(AxesRef(found + 1, axes.end()));
    std::vector<int64_t> finer;
    for (int64_t offset : offsets)
      for (int64_t position = 0, size = axis.getSize(); position < size; ++position)
        finer.push_back(offset + position * stride);
    offsets = std::move(finer);
  }
  Elements result;
  for (int64_t offset : offsets)
    result.push_back(elements[offset]);
  return result;
}

void Tensor::bound(Extent by, double filler) {
  const AxisAttr *found = llvm::find(axes, by.axis);
  if (found == axes.end())
    return;
  extent = by;
  int64_t stride = volume(AxesRef(found + 1, axes.end()));
  for (int64_t offset : llvm::seq(volume(axes)))
    if (int64_t position = offset / stride % by.axis.getSize();
        static_cast<double>(position) >= by.positions)
      elements[offset] = filler;
}

} // namespace eve::interpreter
