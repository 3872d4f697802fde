#include "dialects/plan/PlanOps.h"

using namespace mlir;

namespace eve::plan {

LogicalResult KernelOp::verifyRegions() {
  if (!llvm::hasSingleElement(*getBody()) ||
      !llvm::equal(getComputation()->getOperands(), getBody()->getArguments()))
    return emitOpError("must hold one op, whose operands are the block's arguments");
  auto holds = [](Type type, Type tensor) {
    auto view = dyn_cast<ViewType>(type);
    return view && view.holds(tensor);
  };
  if (!llvm::all_of_zip(getSignature().getInputs(), getComputation()->getOperandTypes(), holds) ||
      !llvm::all_of_zip(getSignature().getResults(), getComputation()->getResultTypes(), holds))
    return emitOpError("needs a view of each operand and result in its signature");
  return success();
}

LogicalResult AllocOp::verify() {
  std::optional<uint64_t> arena = (*this)->getParentOfType<EntryOp>().getArena();
  if (arena.has_value() != getOffset().has_value())
    return emitOpError("needs an offset if, and only if, its entry has an arena");
  if (arena && getOffset().value_or(0) + getBytes() > *arena)
    return emitOpError("ends beyond the arena's ") << *arena << " bytes";
  return success();
}

static LogicalResult verifyInside(ViewOp view, int64_t bufferBytes) {
  int64_t end = static_cast<int64_t>(view.getOffset()) + view.getType().getSpanBytes();
  if (end > bufferBytes)
    return view.emitOpError("ends at byte ") << end << " of a buffer that has " << bufferBytes;
  return success();
}

LogicalResult VariableOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto variable = symbols.lookupNearestSymbolFrom<eve::VariableOp>(*this, getVariableAttr());
  if (!variable)
    return emitOpError("names no variable: ") << getVariableAttr();
  int64_t bytes = ViewType::get(variable.getElement(), variable.getOrder()).getSpanBytes();
  for (Operation *user : (*this)->getUsers())
    if (auto view = dyn_cast<ViewOp>(user); view && failed(verifyInside(view, bytes)))
      return failure();
  return success();
}

void VariableOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), getVariable());
}

LogicalResult ViewOp::verify() {
  if (auto alloc = getBuffer().getDefiningOp<AllocOp>())
    return verifyInside(*this, static_cast<int64_t>(alloc.getBytes()));
  if (auto constant = getBuffer().getDefiningOp<ConstantOp>())
    return verifyInside(
        *this, ViewType::get(cast<TypedAttr>(constant.getValue()).getType(), {}).getSpanBytes());
  return success();
}

SmallVector<Value> LaunchOp::getArguments(int64_t instance) {
  SmallVector<Value> arguments;
  for (OperandRange all : {getInputs(), getOutputs()}) {
    size_t each = all.size() / getInstanceCount();
    llvm::append_range(arguments, all.slice(instance * each, each));
  }
  return arguments;
}

LogicalResult LaunchOp::verify() {
  for (Value output : getOutputs())
    if (auto view = output.getDefiningOp<ViewOp>();
        view && view.getBuffer().getDefiningOp<ConstantOp>())
      return emitOpError("writes to a constant");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError("names no kernel: ") << getKernelAttr();
  SmallVector<Type> inputs, outputs;
  for (int64_t instance = 0; instance < getInstanceCount(); ++instance) {
    llvm::append_range(inputs, kernel.getSignature().getInputs());
    llvm::append_range(outputs, kernel.getSignature().getResults());
  }
  if (!llvm::equal(inputs, getInputs().getTypes()) ||
      !llvm::equal(outputs, getOutputs().getTypes()))
    return emitOpError("does not match the signature ") << kernel.getSignature();
  return success();
}

static LogicalResult verifyDense(Operation *op) {
  for (Type type : op->getOperandTypes())
    if (!cast<ViewType>(type).isDense())
      return op->emitOpError("needs dense views, but has ") << type;
  return success();
}

LogicalResult CopyOp::verify() {
  if (getShare() && !getFrom().getType().getElementType().isF32())
    return emitOpError("copies shares only of f32");
  return verifyDense(*this);
}

LogicalResult CollectiveOp::verify() {
  if (getInputs().empty() || getInputs().size() != getOutputs().size())
    return emitOpError("needs some inputs, and an output for each");
  bool sums = getKind() == CollectiveKind::AllReduce || getKind() == CollectiveKind::ReduceScatter;
  for (auto [input, output] : llvm::zip_equal(getInputs().getTypes(), getOutputs().getTypes())) {
    Type element = cast<ViewType>(input).getElementType();
    if (element != cast<ViewType>(output).getElementType() || element.isInteger(64) ||
        (sums && !element.isF32()))
      return emitOpError("cannot make ") << output << " of " << input;
  }
  bool isAllToAll = getKind() == CollectiveKind::AllToAll;
  if (isAllToAll != (getEnds() != nullptr) || (getReturns() && !isAllToAll))
    return emitOpError("has ends, and may return, if and only if it is an all_to_all");
  if (getEnds() && !getEnds().getType().getElementType().isInteger(32))
    return emitOpError("needs i32 ends");
  return verifyDense(*this);
}

} // namespace eve::plan

#define GET_OP_CLASSES
#include "dialects/plan/PlanOps.cpp.inc"
