#include "compiler/analysis/Layouts.h"

using namespace mlir;

namespace eve {

ViewType getLayout(Value tensor) {
  if (auto result = dyn_cast<OpResult>(tensor)) {
    Operation *op = result.getOwner();
    if (auto kernel = dyn_cast_if_present<plan::KernelOp>(op->getParentOp()))
      return cast<ViewType>(kernel.getSignature().getResult(result.getResultNumber()));
    auto layouts = op->getAttrOfType<ArrayAttr>(plan::PlanDialect::kLayoutAttr);
    return layouts ? cast<ViewType>(cast<TypeAttr>(layouts[result.getResultNumber()]).getValue())
                   : ViewType();
  }
  auto argument = cast<BlockArgument>(tensor);
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto kernel = dyn_cast<plan::KernelOp>(owner))
    return cast<ViewType>(kernel.getSignature().getInput(argument.getArgNumber()));
  return getLayout(owner->getOperand(argument.getArgNumber()));
}

void setLayouts(Operation *op, ArrayRef<Type> views) {
  op->setDiscardableAttr(plan::PlanDialect::kLayoutAttr, Builder(op).getTypeArrayAttr(views));
}

LogicalResult requireLayouts(EntryOp entry) {
  WalkResult walk = entry.walk([](Operation *op) {
    // A scan's kernel lays out what its steps compute.
    if (op->getNumResults() == 0 || isa<ScanOpInterface>(op->getParentOp()) ||
        getLayout(op->getResult(0)))
      return WalkResult::advance();
    return WalkResult(op->emitOpError("has no layout: run -eve-assign-layouts first"));
  });
  return failure(walk.wasInterrupted());
}

bool isView(Operation *op) {
  auto window = dyn_cast<WindowOp>(op);
  return window ? window.isInside() : isa<RegroupOp, UnbindOp, TakeShareOp>(op);
}

bool isAssembly(Operation *op) { return isa<StackOp, ConcatOp>(op); }

bool isFusible(Operation *op) {
  return isa<MapOp, BroadcastOp, BoundOp, ReduceOp, GatherOp, IotaOp, RandomOp, WindowOp>(op) &&
         !isView(op);
}

bool isIndexed(OpOperand &operand) {
  return isa<GatherOp, WindowOp>(operand.getOwner()) && operand.getOperandNumber() == 0;
}

Value getViewed(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

static int64_t getByteStride(Value tensor, AxisAttr axis) {
  ViewType layout = getLayout(tensor);
  return layout.getStride(axis) * layout.getElementBytes();
}

int64_t getViewOffset(OpResult view) {
  if (auto unbind = dyn_cast<UnbindOp>(view.getOwner()))
    return view.getResultNumber() * getByteStride(unbind.getInput(), unbind.getAxis());
  if (auto window = dyn_cast<WindowOp>(view.getOwner()))
    return window.getOffset() * getByteStride(window.getInput(), window.getFrom());
  return 0;
}

int64_t getPartOffset(OpOperand &part) {
  if (auto stack = dyn_cast<StackOp>(part.getOwner()))
    return part.getOperandNumber() * getByteStride(stack, stack.getAxis());
  auto concat = cast<ConcatOp>(part.getOwner());
  int64_t position = 0;
  for (Attribute earlier : concat.getParts().getValue().take_front(part.getOperandNumber()))
    position += cast<AxisAttr>(earlier).getSize();
  return position * getByteStride(concat, concat.getAxis());
}

OpOperand *getAddend(Operation *op) {
  return TypeSwitch<Operation *, OpOperand *>(op)
      .Case<DotOp, GroupedDotOp, GroupedOuterOp>(
          [](auto dot) { return dot.getAddend() ? &dot.getAddendMutable()[0] : nullptr; })
      .Case([](ScatterAddOp scatter) { return &scatter.getAddendMutable(); })
      .Default(nullptr);
}

} // namespace eve
