#include "compiler/sharding/partition/RankBuilder.h"

#include "dialects/eve/Mesh.h"

using namespace mlir;

namespace eve::sharding {

AxisAttr RankBuilder::getLocal(AxisAttr axis) const { return getLocalAxis(axis, group, ranks); }

AxisAttr RankBuilder::getMembers() const {
  return AxisAttr::get(getContext(), "%" + stringifyGroup(group), ranks);
}

AxisAttr RankBuilder::getPadded(AxisAttr axis) const {
  if (axis.getSize() % ranks == 0)
    return axis;
  return AxisAttr::get(getContext(), axis.getName().str() + "/padded",
                       getLocal(axis).getSize() * ranks);
}

Value RankBuilder::getFirstPosition(AxisAttr axis) {
  Value index = LoadOp::create(*this, rank);
  return mul(index, integer(getLocal(axis).getSize()));
}

Value RankBuilder::getPositions(AxisAttr axis) {
  Value first = getFirstPosition(axis);
  return add(first, IotaOp::create(*this, getLocal(axis)));
}

std::pair<Value, Value> RankBuilder::localize(Value indices, AxisAttr axis) {
  Value clamped = clamp(indices, axis);
  Value own = sub(clamped, getFirstPosition(axis));
  return {own, map(Function::Eq, own, clamp(own, getLocal(axis)))};
}

Value RankBuilder::gatherFromAll(Value tensor) {
  return AllGatherOp::create(*this, tensor, group, getMembers());
}

Value RankBuilder::reshard(Value tensor, Sharding from, Sharding to) {
  if (from.isWhole() && to.isSplit())
    return GatherOp::create(*this, tensor, getPositions(to.axis), to.axis);
  if (from.isWhole()) {
    if (getSplatValue(tensor) == 0)
      return tensor;
    Value index = LoadOp::create(*this, rank);
    Value isFirst = map(Function::Eq, index, integer(0));
    return select(isFirst, tensor, real(0));
  }
  if (from.isSplit()) {
    AxisAttr padded = getPadded(from.axis);
    Value all = RegroupOp::create(*this, gatherFromAll(tensor), {getMembers(), getLocal(from.axis)},
                                  {padded});
    return createOrFold<WindowOp>(all, padded, from.axis, 0);
  }
  if (to.isWhole())
    return AllReduceOp::create(*this, tensor, group);
  AxisAttr padded = getPadded(to.axis);
  Value parts = RegroupOp::create(*this, createOrFold<WindowOp>(tensor, to.axis, padded, 0),
                                  {padded}, {getMembers(), getLocal(to.axis)});
  return noteZeroPadding(ReduceScatterOp::create(*this, parts, group, getMembers()));
}

Value RankBuilder::fillPadding(Value tensor, AxisAttr axis, double filling) {
  if (getPadded(axis) == axis || !hasAll(axesOf(tensor), getLocal(axis)))
    return tensor;
  Value positions = getPositions(axis);
  Value exists = map(Function::Lt, positions, integer(axis.getSize()));
  return select(exists, tensor, createConstant(*this, getLoc(), elementOf(tensor), filling));
}

Value RankBuilder::zeroPadding(Value tensor, AxisAttr axis) {
  return hasZeroPadding(tensor) ? tensor : noteZeroPadding(fillPadding(tensor, axis, 0));
}

Value RankBuilder::noteZeroPadding(Value tensor) {
  zeroPadded[tensor] = true;
  return tensor;
}

bool RankBuilder::hasZeroPadding(Value tensor) {
  if (auto known = zeroPadded.find(tensor); known != zeroPadded.end())
    return known->second;
  // A gradient is a sum of terms, and masking it would keep them from adding in place.
  auto sum = tensor.getDefiningOp<MapOp>();
  auto isZeroPadded = [&](Value term) {
    return term.getType() == tensor.getType() && hasZeroPadding(term);
  };
  bool holds =
      getSplatValue(tensor) == 0 || tensor.getDefiningOp<LoadOp>() ||
      (sum && sum.getFunction() == Function::Add && llvm::all_of(sum.getInputs(), isZeroPadded));
  return zeroPadded[tensor] = holds;
}

} // namespace eve::sharding
