// The text form of the ops, and the verifiers of those that give a program its structure.
#include "dialects/eve/EveOps.h"

#include "dialects/eve/Mesh.h"

using namespace mlir;

namespace eve {

static void printAxis(OpAsmPrinter &printer, Operation *, AxisAttr axis) {
  printAxis(printer, axis);
}

static ParseResult parseAxes(OpAsmParser &parser, AxesAttr &attr, bool optional = false) {
  SMLoc loc = parser.getCurrentLocation();
  Axes axes;
  if (parseAxisList(parser, axes, optional))
    return failure();
  attr = parser.getChecked<AxesAttr>(loc, parser.getContext(), AxesRef(axes));
  return success(attr != nullptr);
}

static void printAxes(OpAsmPrinter &printer, Operation *, AxesAttr axes) {
  printAxisList(printer, axes.getValue());
}

static ParseResult parseAxisArray(OpAsmParser &parser, ArrayAttr &attr) {
  Axes axes;
  if (parseAxisList(parser, axes))
    return failure();
  attr = parser.getBuilder().getArrayAttr(SmallVector<Attribute>(axes.begin(), axes.end()));
  return success();
}

static void printAxisArray(OpAsmPrinter &printer, Operation *, ArrayAttr axes) {
  printAxisList(printer, Axes(axes.getAsRange<AxisAttr>()));
}

static ParseResult parseElement(OpAsmParser &parser, TypeAttr &element, AxesAttr &order) {
  SMLoc loc = parser.getCurrentLocation();
  Type type;
  if (parser.parseType(type) || parseAxes(parser, order, /*optional=*/true))
    return failure();
  element = TypeAttr::get(type);
  return TensorType::verify([&] { return parser.emitError(loc); }, type, order.getValue());
}

static void printElement(OpAsmPrinter &printer, Operation *, TypeAttr element, AxesAttr order) {
  printer << element.getValue();
  if (!order.getValue().empty())
    printAxisList(printer, order.getValue());
}

SplitAttr VariableOp::getSplit(Group group) {
  if (ArrayAttr splits = getSplitsAttr())
    for (SplitAttr split : splits.getAsRange<SplitAttr>())
      if (split.getGroup() == group)
        return split;
  return {};
}

Axes VariableOp::getWholeOrder() {
  Axes order(getLocalOrder());
  for (Group group : {Group::Ep, Group::Tp})
    if (SplitAttr split = getSplit(group))
      llvm::replace(order, split.getLocal(), split.getWhole());
  return order;
}

Group VariableOp::getReplicas() {
  Group replicas = Group::Dp;
  for (Group group : {Group::Ep, Group::Tp})
    if (!getSplit(group) && getMeshSize((*this)->getParentOfType<ModuleOp>(), group) > 1)
      replicas = replicas | group;
  return replicas;
}

void VariableOp::split(AxisAttr axis, Group group, int64_t ranks) {
  AxisAttr local = getLocalAxis(axis, group, ranks);
  Axes order(getOrder());
  llvm::replace(order, axis, local);
  setOrder(order);
  SmallVector<Attribute> splits(getSplitsAttr() ? getSplitsAttr().getValue()
                                                : ArrayRef<Attribute>());
  splits.push_back(SplitAttr::get(getContext(), axis, local, group));
  setSplitsAttr(ArrayAttr::get(getContext(), splits));
}

LogicalResult ShardOp::verify() {
  if (getGroup() != Group::Tp && getGroup() != Group::Ep)
    return emitOpError("splits over 'tp' or over 'ep'");
  if (getFactors().empty())
    return emitOpError("needs an axis");
  return success();
}

LogicalResult VariableOp::verify() {
  for (Group group : {Group::Ep, Group::Tp})
    if (SplitAttr split = getSplit(group); split && !hasAll(getLocalOrder(), split.getLocal()))
      return emitOpError("is split, but lacks ") << describe(split.getLocal());
  if (volume(getLocalOrder()) != volume(getOrder()))
    return emitOpError("has no room for all of ") << describe(getLocalOrder());
  if (getGradient() && getRole() != Role::Parameter)
    return emitOpError("has a gradient, but is not a parameter");
  if (getTensors().has_value() != getShape().has_value())
    return emitOpError("needs both 'tensors' and 'shape', or neither");
  if (std::optional<ArrayRef<int64_t>> shape = getShape()) {
    int64_t elements = llvm::product_of(*shape) * static_cast<int64_t>(getTensorsAttr().size());
    if (elements != volume(getWholeOrder()))
      return emitOpError("has ") << volume(getWholeOrder()) << " elements, but its tensors have "
                                 << elements;
  }
  if (getRole() != Role::Option)
    return success();
  if (!getElement().isF32() || !getOrder().empty())
    return emitOpError("is an option, so it must be an f32 scalar");
  bool isChoice = getChoices() && llvm::is_contained(getChoicesAttr(), getInitialAttr());
  if (!isChoice && !isa_and_present<FloatAttr, IntegerAttr>(getInitialAttr()))
    return emitOpError("needs an 'initial' number, boolean or one of its 'choices'");
  return success();
}

LogicalResult EntryOp::verify() {
  DenseSet<Attribute> stored;
  for (StoreOp store : getOps<StoreOp>())
    if (!stored.insert(store.getVariableAttr()).second)
      return store.emitOpError("is the second store to ") << store.getVariableAttr();
  return success();
}

static LogicalResult verifyAccess(Operation *op, FlatSymbolRefAttr name, Type type,
                                  SymbolTableCollection &symbols) {
  auto variable = symbols.lookupNearestSymbolFrom<VariableOp>(op, name);
  if (!variable)
    return op->emitOpError("names no variable: ") << name;
  if (variable.getType() != type)
    return op->emitOpError("has type ") << type << ", but " << name << " is " << variable.getType();
  if (FlatSymbolRefAttr gradientName = variable.getGradientAttr()) {
    auto gradient = symbols.lookupNearestSymbolFrom<VariableOp>(op, gradientName);
    if (!gradient || gradient.getElement() != variable.getElement() ||
        gradient.getLocalOrder() != variable.getLocalOrder())
      return variable.emitOpError("needs a gradient variable of its type, in its order");
  }
  return success();
}

LogicalResult LoadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyAccess(*this, getVariableAttr(), getType(), symbols);
}

void LoadOp::getAsmResultNames(OpAsmSetValueNameFn setName) { setName(getResult(), getVariable()); }

LogicalResult StoreOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyAccess(*this, getVariableAttr(), getValue().getType(), symbols);
}

LogicalResult BackwardOp::verify() {
  if (!axesOf(getObjective()).empty())
    return emitOpError("needs a scalar, but has axes ") << describe(axesOf(getObjective()));
  return success();
}

LogicalResult FusionOp::verifyRegions() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getInputs().getTypes()))
    return emitOpError("has block arguments that differ from its inputs");
  if (!llvm::equal(getYielded().getTypes(), getResultTypes()))
    return emitOpError("yields values that differ from its results");
  if (getExtent() && (getRows().empty() || !axesOf(getExtent()).empty()))
    return emitOpError("needs rows to bound, and a scalar to bound them by");
  for (ReduceOp reduce : getOps<ReduceOp>()) {
    if (hasAll(axesOf(reduce), getRows()))
      continue;
    if (!hasAll(reduce.getAxes(), getRows()))
      return reduce.emitOpError("must keep all the fusion's rows, or reduce them all");
    if (!llvm::all_of(reduce->getUsers(), llvm::IsaPred<YieldOp>))
      return reduce.emitOpError("reduces the fusion's rows, so it can only be yielded");
  }
  return success();
}

Value createConstant(OpBuilder &builder, Location loc, Type element, double value) {
  TypedAttr attr = isa<FloatType>(element)
                       ? TypedAttr(builder.getFloatAttr(element, value))
                       : builder.getIntegerAttr(element, static_cast<int64_t>(value));
  return ConstantOp::create(builder, loc, attr);
}

Value broadcastTo(OpBuilder &builder, Location loc, Value tensor, AxesRef axes) {
  Axes missing = subtract(axes, axesOf(tensor));
  if (missing.empty())
    return tensor;
  return BroadcastOp::create(builder, loc, tensor, missing);
}

Operation *cloneWithOperands(OpBuilder &builder, Operation *op, ValueRange operands) {
  return cloneWithOperands(builder, op, operands, {}, {});
}

Operation *cloneWithOperands(OpBuilder &builder, Operation *op, ValueRange operands,
                             AxesRef replaced, AxisAttr piece) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  TypeSwitch<Operation *>(copy).Case<ReduceOp, DotOp, GroupedDotOp>([&](auto sum) {
    if (hasAny(sum.getAxes(), replaced))
      sum.setAxes(unite(piece, subtract(sum.getAxes(), replaced)));
  });
  SmallVector<Type> types;
  [[maybe_unused]] LogicalResult inferred = cast<InferTypeOpInterface>(copy).inferReturnTypes(
      copy->getContext(), copy->getLoc(), operands, copy->getRawDictionaryAttrs(),
      copy->getPropertiesStorage(), copy->getRegions(), types);
  assert(succeeded(inferred) && "the new operands do not suit the op");
  for (auto [result, type] : llvm::zip_equal(copy->getResults(), types))
    result.setType(type);
  return copy;
}

std::optional<double> getSplatValue(Value tensor) {
  while (auto broadcast = tensor.getDefiningOp<BroadcastOp>())
    tensor = broadcast.getInput();
  auto constant = tensor.getDefiningOp<ConstantOp>();
  if (!constant)
    return std::nullopt;
  if (auto number = dyn_cast<FloatAttr>(constant.getValue()))
    return number.getValueAsDouble();
  APInt bits = cast<IntegerAttr>(constant.getValue()).getValue();
  return bits.roundToDouble(/*isSigned=*/bits.getBitWidth() > 1);
}

} // namespace eve

#include "dialects/eve/EveInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/eve/EveOps.cpp.inc"
