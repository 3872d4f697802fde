#include "dialects/eve/EveOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/eve/EveDialect.cpp.inc"
#include "dialects/eve/EveEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/eve/EveAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/eve/EveTypes.cpp.inc"

namespace eve {

void EveDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/eve/EveAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/eve/EveTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/eve/EveOps.cpp.inc"
      >();
}

Operation *EveDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                           Location loc) {
  return ConstantOp::create(builder, loc, type, cast<TypedAttr>(value));
}

bool isElementType(Type type) {
  return type.isF32() || type.isSignlessInteger(1) || type.isSignlessInteger(32) ||
         type.isSignlessInteger(64);
}

ParseResult parseAxis(AsmParser &parser, AxisAttr &axis) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  int64_t size = 0;
  if (parser.parseKeywordOrString(&name) || parser.parseEqual() || parser.parseInteger(size))
    return failure();
  axis = parser.getChecked<AxisAttr>(loc, parser.getContext(), StringRef(name), size);
  return success(axis != nullptr);
}

void printAxis(AsmPrinter &printer, AxisAttr axis) {
  printer.printKeywordOrString(axis.getName());
  printer << '=' << axis.getSize();
}

ParseResult parseAxisList(AsmParser &parser, SmallVectorImpl<AxisAttr> &axes, bool optional) {
  return parser.parseCommaSeparatedList(optional ? AsmParser::Delimiter::OptionalSquare
                                                 : AsmParser::Delimiter::Square,
                                        [&] { return parseAxis(parser, axes.emplace_back()); });
}

void printAxisList(AsmPrinter &printer, AxesRef axes) {
  printer << '[';
  llvm::interleaveComma(axes, printer, [&](AxisAttr axis) { printAxis(printer, axis); });
  printer << ']';
}

Attribute AxisAttr::parse(AsmParser &parser, Type) {
  AxisAttr axis;
  if (parser.parseLess() || parseAxis(parser, axis) || parser.parseGreater())
    return {};
  return axis;
}

void AxisAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printAxis(printer, *this);
  printer << '>';
}

LogicalResult AxisAttr::verify(function_ref<InFlightDiagnostic()> emitError, StringRef name,
                               int64_t size) {
  if (size < 1)
    return emitError() << "axis '" << name << "' has size " << size << ", but needs at least 1";
  return success();
}

Attribute SplitAttr::parse(AsmParser &parser, Type) {
  AxisAttr whole, local;
  if (parser.parseLess() || parseAxis(parser, whole) || parser.parseKeyword("as") ||
      parseAxis(parser, local) || parser.parseKeyword("over"))
    return {};
  FailureOr<Group> group = FieldParser<Group>::parse(parser);
  if (failed(group) || parser.parseGreater())
    return {};
  return get(parser.getContext(), whole, local, *group);
}

void SplitAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printAxis(printer, getWhole());
  printer << " as ";
  printAxis(printer, getLocal());
  printer << " over " << stringifyGroup(getGroup()) << '>';
}

Attribute AxesAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Axes axes;
  if (parser.parseLess() || parseAxisList(parser, axes) || parser.parseGreater())
    return {};
  return parser.getChecked<AxesAttr>(loc, parser.getContext(), AxesRef(axes));
}

void AxesAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printAxisList(printer, getValue());
  printer << '>';
}

LogicalResult AxesAttr::verify(function_ref<InFlightDiagnostic()> emitError, AxesRef axes) {
  if (unite(axes, {}).size() != axes.size())
    return emitError() << "an axis occurs twice in " << describe(axes);
  return success();
}

Attribute AttentionAttr::parse(AsmParser &parser, Type) {
  AxisAttr pos, key, value;
  if (parser.parseLess() || parseAxis(parser, pos) || parser.parseComma() ||
      parser.parseKeyword("key") || parseAxis(parser, key) || parser.parseComma() ||
      parser.parseKeyword("value") || parseAxis(parser, value))
    return {};
  bool causal = false;
  int64_t window = kNoWindow;
  while (succeeded(parser.parseOptionalComma())) {
    if (succeeded(parser.parseOptionalKeyword("causal")))
      causal = true;
    else if (parser.parseKeyword("window") || parser.parseInteger(window))
      return {};
  }
  if (parser.parseGreater())
    return {};
  return get(parser.getContext(), pos, key, value, causal, window);
}

void AttentionAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printAxis(printer, getPos());
  printer << ", key ";
  printAxis(printer, getKeyAxis());
  printer << ", value ";
  printAxis(printer, getValueAxis());
  if (getCausal())
    printer << ", causal";
  if (getWindow() != kNoWindow)
    printer << ", window " << getWindow();
  printer << '>';
}

Axes AttentionAttr::getNamedAxes() const {
  return unite({getPos(), getKeyAxis()}, {getValueAxis()});
}

TensorType TensorType::get(Type elementType, AxesRef axesInAnyOrder) {
  Axes axes = sorted(axesInAnyOrder);
  return Base::get(elementType.getContext(), elementType, AxesRef(axes));
}

Type TensorType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type element;
  Axes axes;
  if (parser.parseLess() || parser.parseType(element) ||
      parseAxisList(parser, axes, /*optional=*/true) || parser.parseGreater() ||
      failed(verify([&] { return parser.emitError(loc); }, element, axes)))
    return {};
  return get(element, axes);
}

void TensorType::print(AsmPrinter &printer) const {
  printer << '<' << getElementType();
  if (!getAxes().empty())
    printAxisList(printer, getAxes());
  printer << '>';
}

LogicalResult TensorType::verify(function_ref<InFlightDiagnostic()> emitError, Type element,
                                 AxesRef axes) {
  if (!isElementType(element))
    return emitError() << "elements are f32, i1, i32 or i64, not " << element;
  return AxesAttr::verify(emitError, axes);
}

} // namespace eve
