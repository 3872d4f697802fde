#include "compiler/sequence/Causality.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace eve::sequence {

Causality::Causality(EntryOp entry, AxisAttr pos, ArrayRef<StringRef> sources) : pos(pos) {
  for (Operation &op : *entry.getBody()) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? llvm::is_contained(sources, load.getVariable()) : dependsOnTokens(&op))
      dependent.insert_range(op.getResults());
  }
}

bool Causality::dependsOnTokens(Operation *op) const {
  return llvm::any_of(op->getOperands(), [&](Value operand) { return dependsOnTokens(operand); });
}

bool Causality::looksUp(Operation *op) const {
  auto gather = dyn_cast<GatherOp>(op);
  return gather && gather.getAxis() == pos && !dependsOnTokens(gather.getInput());
}

Reach Causality::getReach(Operation *op) const {
  auto axisOp = dyn_cast<AxisOpInterface>(op);
  if (!axisOp)
    return llvm::any_of(op->getOperands(), [&](Value operand) { return hasPositions(operand); })
               ? Reach::Unknown
               : Reach::Own;
  if (axisOp.mapsAxis(pos) || isa<BroadcastOp>(op) || looksUp(op))
    return Reach::Own;
  return llvm::TypeSwitch<Operation *, Reach>(op)
      .Case([&](AttentionOp attention) {
        AttentionAttr spec = attention.getSpec();
        if (spec.getPos() != pos || !attention.getLogsumexp().use_empty())
          return Reach::Unknown;
        return spec.getCausal()        ? Reach::Earlier
               : spec.getWindow() == 1 ? Reach::Unknown
                                       : Reach::Later;
      })
      .Case([&](ScanOp scan) {
        bool endIsUsed = !scan.getResults().take_front(scan.getStates().size()).use_empty();
        return scan.getAxis() != pos ? Reach::Unknown : endIsUsed ? Reach::Later : Reach::Earlier;
      })
      .Case([&](WindowOp window) {
        if (window.getFrom() != window.getTo() || window.getOffset() == 0)
          return Reach::Unknown;
        return window.getOffset() < 0 ? Reach::Earlier : Reach::Later;
      })
      .Case([&](GatherOp gather) {
        return getSplatValue(gather.getIndices()) > 0 ? Reach::Later : Reach::Unknown;
      })
      .Case<ReduceOp, DotOp, LargestOp>([&](auto reduction) {
        // A mask needs a second axis of positions.
        auto isAsLong = [&](AxisAttr axis) { return axis.getSize() == pos.getSize(); };
        return llvm::any_of(axesOf(reduction), isAsLong) ? Reach::Unknown : Reach::Later;
      })
      .Default(Reach::Unknown);
}

} // namespace eve::sequence
