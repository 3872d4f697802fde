#include "frontends/dsl/evaluate/Value.h"

#include "frontends/dsl/evaluate/Model.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace eve::dsl {

double Value::toDouble() const {
  if (is<Real>())
    return as<Real>().value;
  return static_cast<double>(is<bool>() ? int64_t(as<bool>()) : as<int64_t>());
}

Tuple makeTuple(std::vector<Value> elements) {
  Tuple tuple{nullptr, elements.size(), 1};
  for (const Value &element : elements) {
    if (element.is<Tuple>()) {
      tuple.weight += element.as<Tuple>().weight;
      tuple.depth = std::max(tuple.depth, element.as<Tuple>().depth + 1);
    }
  }
  tuple.elements = std::make_shared<const std::vector<Value>>(std::move(elements));
  return tuple;
}

Value makeGroup(AxesRef axes) {
  std::vector<Value> elements;
  for (AxisAttr axis : axes)
    elements.push_back({axis});
  return axes.size() == 1 ? elements.front() : Value{makeTuple(std::move(elements))};
}

void forEachLeaf(const Value &value, llvm::function_ref<void(const Value &)> visit) {
  if (!value.is<Tuple>())
    return visit(value);
  for (const Value &element : value.elements())
    forEachLeaf(element, visit);
}

Value mapLeaves(const Value &value, llvm::function_ref<Value(const Value &)> transform) {
  if (!value.is<Tuple>())
    return transform(value);
  std::vector<Value> elements;
  for (const Value &element : value.elements())
    elements.push_back(mapLeaves(element, transform));
  return {makeTuple(std::move(elements)), value.choice};
}

std::optional<Axes> flattenGroup(const Value &value) {
  std::optional<Axes> axes = Axes();
  forEachLeaf(value, [&](const Value &leaf) {
    if (axes && leaf.is<AxisAttr>())
      axes->push_back(leaf.as<AxisAttr>());
    else
      axes.reset();
  });
  return axes;
}

bool isPlain(const Value &value) {
  if (value.is<Tuple>())
    return llvm::all_of(value.elements(), isPlain);
  return value.is<None, bool, int64_t, Real, std::string>();
}

std::string toText(const Value &value) {
  if (value.is<bool>())
    return value.as<bool>() ? "true" : "false";
  if (value.is<int64_t>())
    return std::to_string(value.as<int64_t>());
  if (value.is<Real>()) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value.toDouble()).ptr};
  }
  if (value.is<std::string>())
    return value.as<std::string>();
  if (value.is<AxisAttr>())
    return value.as<AxisAttr>().getName().str();
  if (value.is<Range>())
    return "{" + std::to_string(value.as<Range>().begin) + ".." +
           std::to_string(value.as<Range>().end) + "}";
  if (value.is<Tuple>())
    return "(" + llvm::join(llvm::map_to_vector(value.elements(), toText), ", ") + ")";
  return describe(value);
}

namespace {

struct Describer {
  std::string operator()(None) const { return "none"; }
  std::string operator()(bool) const { return "the boolean " + toText(value); }
  std::string operator()(int64_t) const { return "the number " + toText(value); }
  std::string operator()(Real) const { return "the number " + toText(value); }
  std::string operator()(const std::string &text) const { return "the string " + quote(text); }
  std::string operator()(AxisAttr axis) const { return "the axis " + quote(axis.getName()); }
  std::string operator()(const Tuple &tuple) const {
    return "a list of " + count(tuple.elements->size(), "value");
  }
  std::string operator()(Range) const { return "a range"; }
  std::string operator()(const Arrow &) const { return "an arrow between axes"; }
  std::string operator()(const Joined &) const { return "axes joined by '++'"; }
  std::string operator()(Field) const { return "a field of a record"; }
  std::string operator()(const Selector &) const { return "a selector"; }
  std::string operator()(Tensor tensor) const { return "a tensor on " + describe(axesOf(tensor)); }
  std::string operator()(Option *option) const { return "the option " + quote(option->name); }
  std::string operator()(Parameter *parameter) const {
    return parameter->isTrained ? "a parameter" : "a buffer";
  }
  std::string operator()(Instance *instance) const {
    return instance->definition ? "the module " + quote(instance->definition->name.text())
                                : "a group of members";
  }
  std::string operator()(Stack *) const { return "a stack of modules"; }
  std::string operator()(Closure closure) const {
    return (closure.definition->isModule ? "the module definition " : "the function ") +
           quote(closure.definition->name.text());
  }
  std::string operator()(const Builtin *) const { return "a built-in function"; }
  std::string operator()(const Recipe *) const { return "an optimizer"; }

  const Value &value;
};

} // namespace

std::string describe(const Value &value) { return std::visit(Describer{value}, value.data); }

std::string nameAxes(AxesRef axes) {
  std::string text = toText(makeGroup(axes));
  return axes.size() == 1 && !text.ends_with('\'') ? quote(text) : text;
}

std::string citeAxes(AxesRef axes) {
  return (axes.size() == 1 ? "axis " : "axes ") + nameAxes(axes);
}

} // namespace eve::dsl
