#include "compiler/analysis/Bounds.h"

#include "compiler/analysis/Layouts.h"

using namespace mlir;

namespace eve {

Bound getOwnBound(Operation *op) {
  if (auto bound = dyn_cast<BoundOp>(op))
    return {bound.getAxis(), bound.getExtent()};
  if (auto exchange = dyn_cast<AllToAllOp>(op); exchange && exchange.getExtent())
    return {exchange.getTo(), exchange.getExtent()};
  if (auto fusion = dyn_cast<FusionOp>(op); fusion && fusion.getExtent())
    return {fusion.getRows().front(), fusion.getExtent()};
  return {};
}

/// An op that only maps the axis may run over its whole capacity, since nothing reads the excess.
static bool canWorkUnder(Operation *op, Bound bound) {
  auto axisOp = dyn_cast<AxisOpInterface>(op);
  return !axisOp || axisOp.mapsAxis(bound.axis) || isFusible(op) || isView(op) ||
         isa<GroupedDotOp, GroupedOuterOp, CollectiveOpInterface>(op);
}

FailureOr<Bounds> Bounds::find(EntryOp entry) {
  Bounds found;
  for (Operation &op : *entry.getBody()) {
    Bound bound = getOwnBound(&op);
    for (Value operand : op.getOperands()) {
      Bound inherited = found.lookup(operand);
      if (inherited && bound && inherited != bound)
        return op.emitOpError("has two bounds, on ")
               << describe(bound.axis) << " and on " << describe(inherited.axis);
      if (inherited)
        bound = inherited;
    }
    if (!bound)
      continue;
    if (!canWorkUnder(&op, bound))
      return op.emitOpError("has no kernel that works across the bounded ") << describe(bound.axis);
    for (Value result : op.getResults())
      if (hasAll(axesOf(result), bound.axis))
        found.bounds[result] = bound;
  }
  return found;
}

} // namespace eve
