#include "dialects/plan/PlanOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/plan/PlanDialect.cpp.inc"
#include "dialects/plan/PlanEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/plan/PlanAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/plan/PlanTypes.cpp.inc"

namespace eve::plan {

void PlanDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/plan/PlanAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/plan/PlanTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/plan/PlanOps.cpp.inc"
      >();
}

LogicalResult PlanDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() != kLayoutAttr)
    return op->emitOpError("has the unknown attribute ") << attribute.getName();
  auto holds = [](Attribute layout, Type tensor) {
    auto type = dyn_cast<TypeAttr>(layout);
    auto view = type ? dyn_cast<ViewType>(type.getValue()) : nullptr;
    return view && view.holds(tensor);
  };
  auto layouts = dyn_cast<ArrayAttr>(attribute.getValue());
  if (!layouts || !llvm::all_of_zip(layouts, op->getResultTypes(), holds))
    return op->emitOpError("needs a view of each result as its layout");
  return success();
}

Axes spread(AxesRef axes) {
  return Axes(llvm::make_filter_range(axes, [](AxisAttr axis) { return axis.getSize() > 1; }));
}

static SmallVector<int64_t> getRowMajorStrides(AxesRef axes, int64_t last) {
  SmallVector<int64_t> strides(axes.size());
  for (auto [axis, stride] : llvm::zip_equal(llvm::reverse(axes), llvm::reverse(strides)))
    stride = std::exchange(last, last * axis.getSize());
  return strides;
}

ViewType ViewType::get(Type elementType, AxesRef denseOrder) {
  return get(elementType, denseOrder, getRowMajorStrides(denseOrder, 1));
}

ViewType ViewType::get(Type elementType, AxesRef axes, ArrayRef<int64_t> strides) {
  auto strideOf = [&](AxisAttr axis) { return strides[llvm::find(axes, axis) - axes.begin()]; };
  Axes order = spread(axes);
  llvm::stable_sort(order, [&](AxisAttr a, AxisAttr b) { return strideOf(a) > strideOf(b); });
  SmallVector<int64_t> falling(llvm::map_range(order, strideOf));
  return Base::get(elementType.getContext(), elementType, AxesRef(order), ArrayRef(falling));
}

int64_t ViewType::getStride(AxisAttr axis) const {
  const auto *found = llvm::find(getAxes(), axis);
  return found == getAxes().end() ? 0 : getStrides()[found - getAxes().begin()];
}

std::optional<int64_t> ViewType::getJointStride(AxesRef axes) const {
  Axes joint = spread(axes);
  if (joint.empty())
    return 1;
  for (auto [outer, inner] : llvm::zip(joint, llvm::drop_begin(joint)))
    if (getStride(outer) != getStride(inner) * inner.getSize())
      return std::nullopt;
  return getStride(joint.back());
}

ViewType ViewType::replace(AxesRef from, AxesRef to, int64_t stride) const {
  Axes axes = subtract(getAxes(), from);
  SmallVector<int64_t> strides(llvm::map_range(axes, [&](AxisAttr a) { return getStride(a); }));
  llvm::append_range(axes, to);
  llvm::append_range(strides, getRowMajorStrides(to, stride));
  return get(getElementType(), axes, strides);
}

/// The element of the tensors that lie in elements of type `stored`.
static Type widen(Type stored) {
  return isa<BFloat16Type, Float16Type>(stored) ? Float32Type::get(stored.getContext()) : stored;
}

int64_t ViewType::getElementBytes() const {
  return getElementType().isInteger(1) ? 4 : getElementType().getIntOrFloatBitWidth() / 8;
}

bool ViewType::holds(Type tensor) const {
  auto type = dyn_cast<eve::TensorType>(tensor);
  return type && type.getElementType() == widen(getElementType()) &&
         spread(type.getAxes()) == sorted(getAxes());
}

int64_t ViewType::getSpanBytes() const {
  int64_t last = 0;
  for (auto [axis, stride] : llvm::zip_equal(getAxes(), getStrides()))
    last += (axis.getSize() - 1) * stride;
  return (last + 1) * getElementBytes();
}

Type ViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  auto emitError = [&] { return parser.emitError(loc); };
  Type element;
  Axes axes;
  if (parser.parseLess() || parser.parseType(element) ||
      parseAxisList(parser, axes, /*optional=*/true) ||
      failed(eve::TensorType::verify(emitError, widen(element), axes)))
    return {};
  SmallVector<int64_t> strides;
  if (failed(parser.parseOptionalKeyword("by")))
    strides = getRowMajorStrides(axes, 1);
  else if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
             return parser.parseInteger(strides.emplace_back());
           }))
    return {};
  if (strides.size() != axes.size() || llvm::any_of(strides, [](int64_t s) { return s < 1; })) {
    emitError() << "a view needs a positive stride for each of " << describe(axes);
    return {};
  }
  return parser.parseGreater() ? Type() : get(element, axes, strides);
}

void ViewType::print(AsmPrinter &printer) const {
  printer << '<' << getElementType();
  if (!getAxes().empty())
    printAxisList(printer, getAxes());
  if (!isDense())
    printer << " by [" << getStrides() << ']';
  printer << '>';
}

} // namespace eve::plan
