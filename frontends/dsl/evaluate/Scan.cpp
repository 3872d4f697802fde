// A scan's body runs once, with the scanned axis as an ambient one.
#include "dialects/eve/Recurrence.h"
#include "frontends/dsl/evaluate/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

namespace eve::dsl {

/// `operand` as a value of a state that has `axes`.
static Tensor fitState(Emitter &emitter, const Operand &operand, Span name, AxesRef axes,
                       const std::string &what) {
  Tensor value = emitter.toFloats(operand);
  if (Axes extra = subtract(axesOf(value), axes); !extra.empty())
    emitter.trace.fail(
        operand.span, what + " has " + citeAxes(extra) + ", which " + quote(name.text()) + " lacks",
        {{quote(name.text()) + " has " + describe(subtract(axes, emitter.ambient)), name}});
  return value;
}

Tensor Evaluator::startState(const expr::Scan::State &state, AxisAttr axis, Scope &scope) {
  Operand shape = evaluate(*state.shape, scope), start = evaluate(*state.start, scope);
  Axes axes = unite(emitter.ambient, toAxes(trace, shape));
  if (hasAll(axes, axis))
    trace.fail(shape.span, "a state is that of one position, so it cannot have " + citeAxes(axis));
  trace.here = state.name;
  return emitter.broadcast(fitState(emitter, start, state.name, axes, "this starting value"), axes);
}

Value Evaluator::evaluate(const expr::Scan &node, Span span, Scope &scope) {
  Span keyword = node.keyword;
  if (emitter.step)
    trace.fail(keyword, "a scan cannot hold another scan");
  Operand along = evaluate(*node.axis, scope);
  AxisAttr axis = along.value.getAxis();
  if (!axis)
    failKind(trace, along, "one axis");
  trace.here = along.span;
  emitter.requireOwn(axis);

  SmallVector<Tensor> initial;
  for (const expr::Scan::State &state : node.states)
    initial.push_back(startState(state, axis, scope));
  trace.here = span;
  mlir::OpBuilder builder(emitter.getContext());
  builder.setInsertionPointToEnd(emitter.entry.block);
  Recurrence recurrence(builder, trace.getLocation(emitter.getContext()), axis, initial);

  llvm::SaveAndRestore ambient(emitter.ambient, unite(emitter.ambient, axis));
  llvm::SaveAndRestore step(emitter.step, std::optional(ScanStep{axis}));
  Scope &inner = makeScope(Place::Function, &scope);
  for (auto [state, tensor] : llvm::zip_equal(node.states, recurrence.getStates())) {
    declare(state.name, {tensor}, inner);
    inner.bindings[state.name.text()].isFixed = false;
    emitter.step->stateful.insert(tensor);
  }
  Returned yielded = run(node.body, inner);
  if (!yielded)
    trace.fail(keyword, "this scan gives nothing; end its body with 'yield value'");

  trace.here = span;
  SmallVector<Tensor> next, outputs;
  for (auto [state, tensor] : llvm::zip_equal(node.states, recurrence.getStates())) {
    const Binding &last = inner.bindings[state.name.text()];
    next.push_back(
        fitState(emitter, {last.value, last.name}, state.name, axesOf(tensor), "the new value"));
  }
  forEachLeaf(*yielded, [&](const Value &leaf) {
    if (!leaf.isTensor() && !leaf.isNumber())
      trace.fail(keyword, "a scan yields tensors, but this one yields " + describe(leaf));
    outputs.push_back(emitter.toTensor({leaf, keyword}));
  });
  SmallVector<Tensor> results = recurrence.close(next, outputs);
  size_t taken = next.size();
  return mapLeaves(*yielded, [&](const Value &) { return Value{results[taken++]}; });
}

} // namespace eve::dsl
