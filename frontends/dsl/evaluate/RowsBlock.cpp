// The `rows` block: its statements, and the built-ins that only it can call.
#include "frontends/dsl/evaluate/Evaluator.h"
#include "frontends/dsl/evaluate/Rows.h"

#include "llvm/Support/SaveAndRestore.h"

namespace eve::dsl {

void Evaluator::run(const stmt::Rows &node, Span span, Scope &scope) {
  if (declarations.rowsScope == &scope)
    trace.fail(span, "a file has one 'rows' block");
  // An importer's block replaces an imported one, wherever the import stands.
  if (llvm::any_of(openFiles, [&](OpenFile open) { return open.scope == declarations.rowsScope; }))
    return;
  declarations.rows = &node;
  declarations.rowsScope = &scope;
}

Rows Evaluator::runRows() {
  Operand symbol = evaluate(*declarations.rows->axis, *declarations.rowsScope);
  if (!symbol.value.getAxis())
    failKind(trace, symbol, "an axis");
  Rows rows(emitter, symbol.value.getAxis());
  llvm::SaveAndRestore running(emitter.rows, &rows);
  run(declarations.rows->body, makeScope(Place::Rows, declarations.rowsScope));
  if (!rows.classes)
    trace.fail(symbol.span, "these rows have nothing to learn from; write 'scored' before a piece");
  return rows;
}

void Evaluator::run(const stmt::Require &node, Span, Scope &scope) {
  emitter.rows->addFilter(evaluate(*node.condition, scope));
}

void Evaluator::run(const stmt::Pieces &node, Span, Scope &scope) {
  Operand axis{lookUp(node.axis, scope), node.axis};
  // A const named `text` does not hide the axis of that name.
  if (auto hidden = find(node.axis.text(), scope, std::mem_fn(&Value::is<AxisAttr>)))
    axis.value = *hidden;
  Operand condition = node.condition ? evaluate(*node.condition, scope) : Operand();
  // What no row has asks for no field.
  if (!node.condition || condition.value.isTensor() || toCondition(trace, condition))
    emitter.rows->addPieces(axis, node.areScored, evaluate(*node.contents, scope), condition);
}

static Rows &getRows(const Invocation &call) {
  if (!call.emitter.rows)
    call.trace.fail(call.trace.here, quote(call.name) + " belongs in a 'rows' block");
  return *call.emitter.rows;
}

template <bool isText>
static Value field(const Invocation &call) {
  Rows &rows = getRows(call);
  bool isOptional = !call[1].value.is<None>() && toCondition(call.trace, call[1]);
  int64_t limit = INT32_MAX;
  if (!isText && !call[2].value.is<None>())
    limit = toInteger(call.trace, call[2], "the limit of ids");
  if (limit < 1)
    call.trace.fail(call[2].span, "no id is below " + std::to_string(limit));
  return {rows.useField(call[0], isText, isOptional, limit)};
}

static Value countIds(const Invocation &call) {
  Rows &rows = getRows(call);
  if (!call[0].value.is<Field>())
    failKind(call.trace, call[0], R"x('ids("field")' or 'text("field")')x");
  return {rows.count(call[0].value.as<Field>())};
}

static Value chance(const Invocation &call) {
  Rows &rows = getRows(call);
  if (const Value &given = call[0].value;
      given.isNumber() && (given.toDouble() < 0 || given.toDouble() > 1))
    call.trace.fail(call[0].span, "a chance is between 0 and 1, but this one is " + toText(given));
  return {rows.draw(call.emitter.toFloats(call[0]))};
}

ArrayRef<Builtin> getRowBuiltins() {
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"ids", "field optional? below?", field<false>},
      {"text", "field optional?", field<true>},
      {"count", "field", countIds},
      {"chance", "probability", chance},
  });
  return kBuiltins;
}

} // namespace eve::dsl
