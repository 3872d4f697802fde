#include "frontends/dsl/evaluate/Arithmetic.h"
#include "frontends/dsl/evaluate/Builtins.h"

#include <cmath>

namespace eve::dsl {

template <Function function>
static Value math(const Invocation &call) {
  return applyFunction(call.emitter, function, call.arguments);
}

static Value where(const Invocation &call) {
  if (llvm::none_of(call.arguments, [](const Operand &each) { return each.value.isTensor(); }))
    return call[toCondition(call.trace, call[0]) ? 1 : 2].value;
  SmallVector<Tensor> inputs = {call.emitter.toMask(call[0])};
  inputs.append(call.emitter.unify({call[1], call[2]}));
  call.emitter.requireNested(inputs, call.arguments);
  return {call.emitter.map(Function::Select, inputs)};
}

static Value overlay(const Invocation &call) {
  Operand top{{call.emitter.toTensor(call[1])}, call[1].span};
  Operand isThere{applyBinary(call.emitter, Operator::Equal, top, top), top.span};
  Value result = where({call.name, call.emitter, call.trace, {isThere, top, call[0]}});
  if (!call[2].value.is<None>())
    result.as<Tensor>().getDefiningOp()->setAttr(
        kGrowthAttribute, AxesAttr::get(call.emitter.getContext(), toAxes(call.trace, call[2])));
  return result;
}

static Value outer(const Invocation &call) {
  return {call.emitter.map(Function::Mul,
                           {call.emitter.toFloats(call[0]), call.emitter.toFloats(call[1])})};
}

static Value convertToFloat(const Invocation &call) {
  if (call[0].value.is<bool, int64_t, Real>())
    return {Real{call[0].value.toDouble()}};
  return {call.emitter.toFloats(call[0])};
}

static Value convertToInt(const Invocation &call) {
  if (call[0].value.is<bool, int64_t, Real>())
    return {toInteger(call.trace, {{Real{std::trunc(call[0].value.toDouble())}}, call[0].span},
                      "this number")};
  Tensor input = call.emitter.toTensor(call[0]);
  return {elementOf(input) == call.emitter.i32 ? input : call.emitter.map(Function::ToInt, input)};
}

static Value stopGradient(const Invocation &call) {
  return {call.emitter.map(Function::StopGradient, call.emitter.toTensor(call[0]))};
}

/// It has done its work by now, while its argument was evaluated.
static Value precise(const Invocation &call) { return call[0].value; }

template <Distribution distribution>
static Value draw(const Invocation &call) {
  Phase phase = call.emitter.entry.phase;
  if (call[0].value.is<None>() && phase != Phase::Starting && phase != Phase::Declaring) {
    std::string name = call.name.str();
    call.trace.fail(call.trace.here,
                    "outside a starting value, " + quote(name) + " needs the axes to draw along",
                    {{quote(name + "(axes(x))") + " draws a number for each element of x, and " +
                      quote(name + "(())") + " draws a single one"}});
  }
  Axes axes = call[0].value.is<None>() ? call.emitter.drawnAxes : toAxes(call.trace, call[0]);
  return {call.emitter.random(distribution, axes)};
}

static Value size(const Invocation &call) {
  if (call[0].value.isTensor() && !call[0].value.getAxis())
    call.trace.fail(call[0].span, "size takes an axis, but this is " + describe(call[0].value),
                    {{"'size(axes(x))' counts the elements of x"}});
  return {volume(toAxes(call.trace, call[0]))};
}

static Value length(const Invocation &call) {
  if (!call[0].value.is<Tuple>())
    failKind(call.trace, call[0], "a list");
  return {static_cast<int64_t>(call[0].value.elements().size())};
}

static Value listAxes(const Invocation &call) {
  std::vector<Value> dimensions;
  if (call[0].value.is<Parameter *>())
    llvm::append_range(dimensions,
                       llvm::map_range(call[0].value.as<Parameter *>()->dimensions, makeGroup));
  else
    for (AxisAttr axis : call.emitter.getVisibleAxes(call.emitter.toTensor(call[0])))
      dimensions.push_back({axis});
  return {makeTuple(std::move(dimensions))};
}

static Value isConst(const Invocation &call) { return {!call[0].value.isTensor()}; }

ArrayRef<Builtin> getElementBuiltins() {
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"abs", "x", math<Function::Abs>},
      {"cos", "x", math<Function::Cos>},
      {"erf", "x", math<Function::Erf>},
      {"exp", "x", math<Function::Exp>},
      {"floor", "x", math<Function::Floor>},
      {"log", "x", math<Function::Log>},
      {"rsqrt", "x", math<Function::Rsqrt>},
      {"sigmoid", "x", math<Function::Sigmoid>},
      {"sin", "x", math<Function::Sin>},
      {"softplus", "x", math<Function::Softplus>},
      {"sqrt", "x", math<Function::Sqrt>},
      {"tanh", "x", math<Function::Tanh>},
      {"maximum", "a b", math<Function::Max>},
      {"minimum", "a b", math<Function::Min>},
      {"where", "condition a b", where},
      {"overlay", "under top along?", overlay},
      {"outer", "a b", outer},
      {"float", "x", convertToFloat},
      {"int", "x", convertToInt},
      {"stop_gradient", "x", stopGradient},
      {"precise", "x", precise, /*isPrecise=*/true},
      {"normal", "axes?", draw<Distribution::Normal>},
      {"uniform", "axes?", draw<Distribution::Uniform>},
      {"size", "axes", size},
      {"len", "list", length},
      {"axes", "x", listAxes},
      {"is_const", "x", isConst},
  });
  return kBuiltins;
}

} // namespace eve::dsl
