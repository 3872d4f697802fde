#include "dialects/eve/Scan.h"

using namespace mlir;

namespace eve {

bool canRunInScan(Operation *op) {
  return isa<ConstantOp, IotaOp, MapOp, BroadcastOp, ReduceOp, DotOp, RegroupOp, UnbindOp, StackOp,
             WindowOp, ConcatOp, GatherOp>(op);
}

static AxisAttr countIntervals(AxisAttr axis, uint64_t interval) {
  return AxisAttr::get(axis.getContext(), "%saved",
                       llvm::divideCeilSigned(axis.getSize(), static_cast<int64_t>(interval)));
}

static Axes uniteAxes(Axes axes, ValueRange tensors) {
  for (Value tensor : tensors)
    axes = unite(axes, axesOf(tensor));
  return axes;
}

static Axes findInnerAxes(RegionRange regions) {
  Axes axes;
  for (Region *region : regions) {
    axes = uniteAxes(axes, region->getArguments());
    for (Operation &op : region->front())
      axes = uniteAxes(axes, op.getResults());
  }
  return axes;
}

Axes getInnerAxes(ScanOpInterface scan) { return findInnerAxes(scan->getRegions()); }

AxisAttr getSavedAxis(ScanOpInterface scan) {
  return countIntervals(scan.getAxis(), scan.getInterval());
}

static Axes findWholeAxes(ScanOpInterface scan) {
  return unite({scan.getAxis(), getSavedAxis(scan)}, getInnerAxes(scan));
}

Axes ScanOp::getWholeAxes() { return findWholeAxes(*this); }
Axes ScanGradOp::getWholeAxes() { return findWholeAxes(*this); }

Axes getMappedAxes(ScanOpInterface scan) {
  return subtract(uniteAxes({}, scan->getOperands()), findWholeAxes(scan));
}

ResultRange getOutputs(ScanOpInterface scan) {
  return scan->getResults()
      .take_front(getYielded(scan.getBodyRegion()).size())
      .drop_front(scan.getStates().size());
}

ValueRange getSavedStates(ScanOpInterface scan) {
  if (auto derivative = dyn_cast<ScanGradOp>(*scan))
    return derivative.getSaved();
  return scan->getResults().drop_front(getYielded(scan.getBodyRegion()).size());
}

/// Checks a region that gives the `count` arguments from `first` on their next values.
static LogicalResult verifyStep(std::optional<Location> loc, Region &region, ValueRange operands,
                                size_t first, size_t count) {
  if (region.empty() || region.front().empty() || !isa<YieldOp>(region.front().back()))
    return emitOptionalError(loc, "a step must end in 'eve.yield'");
  if (region.getNumArguments() != operands.size() ||
      !llvm::all_of(region.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return emitOptionalError(loc, "a step needs one tensor argument for each operand");
  for (Operation &op : region.front().without_terminator())
    if (!canRunInScan(&op))
      return emitOptionalError(loc, "a step cannot hold '", op.getName().getStringRef(), "'");
  if (!llvm::equal(getYielded(region).take_front(count).getTypes(),
                   ValueRange(region.getArguments()).slice(first, count).getTypes()))
    return emitOptionalError(loc, "a step must first yield one value of each state's type");
  return success();
}

/// Checks the operands against the arguments, and gives the types of last states and outputs.
template <typename Adaptor>
static FailureOr<Axes> inferScan(std::optional<Location> loc, Adaptor op,
                                 SmallVectorImpl<Type> &types) {
  ValueRange operands = op.getOperands();
  size_t states = op.getStates().size(), firstInput = operands.size() - op.getInputs().size();
  if (states == 0)
    return emitOptionalError(loc, "needs a state");
  if (failed(verifyStep(loc, op.getBodyRegion(), operands, 0, states)))
    return failure();
  AxisAttr axis = op.getAxis(), saved = countIntervals(axis, op.getInterval());
  Axes inner = findInnerAxes(op.getRegions());
  if (hasAny(inner, {axis, saved}))
    return emitOptionalError(loc, "a step sees one position of ", describe({axis}));

  for (auto [number, operand] : llvm::enumerate(operands)) {
    Type seen = TensorType::get(elementOf(operand), intersect(axesOf(operand), inner));
    for (Region *region : op.getRegions())
      if (region->getArgument(number).getType() != seen)
        return emitOptionalError(loc, "argument ", number, " must have the type ", seen);
    if (number < firstInput && hasAll(axesOf(operand), axis))
      return emitOptionalError(loc, "a state cannot have ", describe({axis}));
    if (hasAll(axesOf(operand), saved) != (number >= states && number < firstInput))
      return emitOptionalError(loc, "saved states, and nothing else, must have ",
                               describe({saved}));
  }

  Axes mapped = subtract(uniteAxes({}, operands), unite(inner, {axis, saved}));
  for (auto [number, value] : llvm::enumerate(getYielded(op.getBodyRegion()))) {
    Axes axes = unite(mapped, axesOf(value));
    types.push_back(TensorType::get(elementOf(value), number < states ? axes : unite(axes, axis)));
  }
  return mapped;
}

LogicalResult ScanOp::inferReturnTypes(MLIRContext *, std::optional<Location> loc, Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  FailureOr<Axes> mapped = inferScan(loc, op, types);
  if (failed(mapped) || !op.getSaves())
    return mapped;
  Axes outer = unite(*mapped, countIntervals(op.getAxis(), op.getInterval()));
  for (Value state : op.getStates())
    types.push_back(TensorType::get(elementOf(state), unite(outer, axesOf(state))));
  return success();
}

LogicalResult ScanGradOp::inferReturnTypes(MLIRContext *, std::optional<Location> loc, Adaptor op,
                                           SmallVectorImpl<Type> &types) {
  Region &replay = op.getReplayRegion();
  size_t states = op.getStates().size(), saved = op.getSaved().size();
  if (failed(verifyStep(loc, replay, op.getOperands(), states, saved)))
    return failure();
  if (getYielded(replay).size() != saved ||
      !llvm::all_of(replay.getArguments().take_front(states), std::mem_fn(&Value::use_empty)))
    return emitOptionalError(loc,
                             "'replay' must yield the saved states alone, and use no gradient");
  return inferScan(loc, op, types);
}

template <typename Op>
static void buildScan(OpBuilder &builder, OperationState &state, ArrayRef<ValueRange> operands,
                      AxisAttr axis, int64_t interval, ArrayRef<Region *> regions) {
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  properties.axis = axis;
  properties.interval = builder.getI64IntegerAttr(interval);
  for (auto [size, group] : llvm::zip_equal(properties.operandSegmentSizes, operands)) {
    size = static_cast<int32_t>(group.size());
    state.addOperands(group);
  }
  for (Region *region : regions)
    state.addRegion()->takeBody(*region);
  [[maybe_unused]] LogicalResult inferred = Op::inferReturnTypes(
      builder.getContext(), state.location, state.operands, builder.getDictionaryAttr({}),
      state.getRawProperties(), state.regions, state.types);
  assert(succeeded(inferred) && "the regions do not suit the operands");
}

void ScanOp::build(OpBuilder &builder, OperationState &state, ValueRange states, ValueRange inputs,
                   AxisAttr axis, int64_t interval, bool saves, Region &body) {
  if (saves)
    state.getOrAddProperties<Properties>().saves = builder.getUnitAttr();
  buildScan<ScanOp>(builder, state, {states, inputs}, axis, interval, {&body});
}

void ScanGradOp::build(OpBuilder &builder, OperationState &state, ValueRange states,
                       ValueRange saved, ValueRange inputs, AxisAttr axis, int64_t interval,
                       Region &body, Region &replay) {
  buildScan<ScanGradOp>(builder, state, {states, saved, inputs}, axis, interval, {&body, &replay});
}

} // namespace eve
