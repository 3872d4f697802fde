#include "compiler/analysis/Arithmetic.h"

#include "dialects/eve/EveOps.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve {

/// The pairs of a query and a key that it sees, in one head.
static double countPairs(AttentionAttr spec) {
  auto length = static_cast<double>(spec.getPos().getSize());
  double reach = spec.getWindow() == AttentionAttr::kNoWindow
                     ? length
                     : std::min(length, static_cast<double>(spec.getWindow()));
  double atOrBefore = reach * length - reach * (reach - 1) / 2;
  return spec.getCausal() ? atOrBefore : 2 * atOrBefore - length;
}

double countFlops(Operation *op) {
  auto size = [](AxesRef axes) { return static_cast<double>(volume(axes)); };
  return TypeSwitch<Operation *, double>(op)
      .Case<DotOp, GroupedDotOp>(
          [&](auto dot) { return 2 * size(axesOf(dot)) * size(dot.getAxes()); })
      .Case([&](GroupedOuterOp dot) {
        return 2 * size(unite(axesOf(dot.getLhs()), axesOf(dot.getRhs())));
      })
      .Case<AttentionOp, AttentionGradOp>([&](auto attention) {
        AttentionAttr spec = attention.getSpec();
        double heads = size(subtract(axesOf(attention.getQuery()), spec.getNamedAxes()));
        double forward =
            2 * heads * countPairs(spec) * (size(spec.getKeyAxis()) + size(spec.getValueAxis()));
        return isa<AttentionOp>(op) ? forward : 2 * forward;
      })
      .Default(0.0);
}

Arithmetic countMicroStep(ModuleOp module) {
  Arithmetic count;
  if (auto entry = module.lookupSymbol<EntryOp>(abi::entry::kMicroStep)) {
    for (Operation &op : *entry.getBody()) {
      count.flops += countFlops(&op);
      if (isa<AttentionOp, AttentionGradOp>(op))
        count.attentionFlops += countFlops(&op);
    }
  }
  return count;
}

} // namespace eve
