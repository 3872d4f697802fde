#include "frontends/dsl/evaluate/Arithmetic.h"
#include "frontends/dsl/evaluate/Builtins.h"
#include "frontends/dsl/evaluate/Evaluator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace eve::dsl {

void Evaluator::descend(Span span) {
  // Keeps the compiler's own stack well below the usual 8 MB.
  constexpr unsigned kDeepest = 1000;
  trace.spend(span);
  if (++depth > kDeepest)
    trace.fail(span, "expressions and calls are nested too deeply; does a recursion never end?");
}

Operand Evaluator::evaluate(const Expr &expr, Scope &scope) {
  llvm::SaveAndRestore level(depth);
  descend(expr.span);
  return {std::visit([&](const auto &node) { return evaluate(node, expr.span, scope); }, expr.node),
          expr.span};
}

Operand Evaluator::evaluateRecipe(const Expr &expr, Scope &scope, const std::string &wanted) {
  llvm::SaveAndRestore deferring(makesRecipes, true);
  Operand recipe = evaluate(expr, scope);
  if (recipe.value.is<Closure>() && recipe.value.as<Closure>().definition->isModule)
    recipe.value = call(recipe, {}, expr.span);
  if (!recipe.value.is<const Recipe *>())
    failKind(trace, recipe, wanted);
  return recipe;
}

Operand Evaluator::evaluateOptimizer(const Expr &expr, Scope &scope) {
  return evaluateRecipe(expr, scope, "an optimizer, such as 'AdamW()'");
}

Value Evaluator::evaluate(const expr::Literal &node, Span, Scope &) {
  return std::visit(llvm::makeVisitor([](double real) { return Value{Real{real}}; },
                                      [](auto other) { return Value{other}; }),
                    node.value);
}

Value Evaluator::evaluate(const expr::Text &node, Span span, Scope &scope) {
  constexpr size_t kLongest = 10'000;
  std::string text;
  for (const auto &part : node.parts) {
    const auto *plain = std::get_if<std::string>(&part);
    text += plain ? *plain : toText(evaluate(*std::get<ExprPtr>(part), scope).value);
    if (text.size() > kLongest)
      trace.fail(span, "this string is longer than " + count(kLongest, "byte"));
  }
  return {text};
}

Value Evaluator::evaluate(const expr::Name &, Span span, Scope &scope) {
  return lookUp(span, scope);
}

Value Evaluator::evaluate(const expr::Member &node, Span span, Scope &scope) {
  Operand base = evaluate(*node.base, scope);
  trace.here = span;
  return getMember(base, node.name);
}

Value Evaluator::evaluate(const expr::Call &node, Span span, Scope &scope) {
  Operand callee = evaluate(*node.callee, scope);
  // A rate named `dropout` or a tensor named `mean` does not hide the function from a call.
  if (!callee.value.isCallable() && std::holds_alternative<expr::Name>(node.callee->node))
    callee.value =
        find(callee.span.text(), scope, std::mem_fn(&Value::isCallable)).value_or(callee.value);
  llvm::SaveAndRestore precise(emitter.isPrecise);
  if (callee.value.is<const Builtin *>())
    emitter.isPrecise |= callee.value.as<const Builtin *>()->isPrecise;
  std::vector<Operand> arguments;
  for (const expr::Call::Argument &argument : node.arguments) {
    arguments.push_back(evaluate(*argument.value, scope));
    arguments.back().keyword = argument.keyword;
  }
  return call(callee, arguments, span);
}

Value Evaluator::evaluate(const expr::Index &node, Span span, Scope &scope) {
  Operand base = evaluate(*node.base, scope);
  Operand axis = node.axis ? evaluate(*node.axis, scope) : Operand();
  Operand position = evaluate(*node.position, scope);
  trace.here = span;
  return node.axis ? Value{pick(emitter, base, axis, position)} : getElement(base, position);
}

Value Evaluator::evaluate(const expr::Unary &node, Span span, Scope &scope) {
  Operand operand = evaluate(*node.operand, scope);
  trace.here = span;
  return applyUnary(emitter, node.op, operand);
}

Value Evaluator::evaluate(const expr::Binary &node, Span span, Scope &scope) {
  Operand left = evaluate(*node.left, scope);
  if ((node.op == Operator::And || node.op == Operator::Or) && !left.value.isTensor() &&
      toCondition(trace, left) == (node.op == Operator::Or))
    return {node.op == Operator::Or};
  Operand right = evaluate(*node.right, scope);
  trace.here = span;
  return applyBinary(emitter, node.op, left, right);
}

Value Evaluator::makeList(std::vector<Value> elements, Span span) {
  constexpr unsigned kDeepest = 32;
  Tuple list = makeTuple(std::move(elements));
  trace.spend(span, list.weight);
  if (list.depth > kDeepest)
    trace.fail(span, "lists are nested more than " + std::to_string(kDeepest) + " deep");
  return {list};
}

Value Evaluator::evaluate(const expr::Sequence &node, Span span, Scope &scope) {
  std::vector<Value> elements;
  elements.reserve(node.elements.size());
  for (const ExprPtr &element : node.elements)
    elements.push_back(evaluate(*element, scope).value);
  return makeList(std::move(elements), span);
}

std::vector<Value> Evaluator::unroll(const Operand &range) {
  const Value &value = range.value;
  Range numbers{};
  if (value.is<Range>())
    numbers = value.as<Range>();
  else if (value.is<Tuple>())
    numbers.end = std::ssize(value.elements());
  else if (value.is<AxisAttr, Stack *>())
    numbers.end =
        (value.is<AxisAttr>() ? value.as<AxisAttr>() : value.as<Stack *>()->axis).getSize();
  else if (value.isNumber() || value.is<Option *>())
    numbers.end = toInteger(trace, range, "a count");
  else
    failKind(trace, range, "a count, a range or a list");
  if (numbers.end < 0 && !value.is<Range>())
    trace.fail(range.span, "a count cannot be negative, but this one is " + toText(value));

  int64_t length = 0;
  if (llvm::SubOverflow(std::max(numbers.begin, numbers.end), numbers.begin, length))
    length = INT64_MAX;
  trace.spend(range.span, length);
  trace.here = range.span;
  std::vector<Value> values;
  for (int64_t number = numbers.begin; number < numbers.end; ++number)
    values.push_back(value.is<Tuple, Stack *>() ? getElement(range, {{number}, range.span})
                                                : Value{number});
  return values;
}

Value Evaluator::evaluate(const expr::Repeat &node, Span span, Scope &scope) {
  std::vector<Value> elements;
  for (const Value &value : unroll(evaluate(*node.range, scope))) {
    Scope *inner = &scope;
    if (node.variable.source) {
      inner = &makeScope(scope.place, &scope);
      declare(node.variable, value, *inner);
    }
    elements.push_back(evaluate(*node.element, *inner).value);
  }
  return makeList(std::move(elements), span);
}

Value Evaluator::evaluate(const expr::Stack &node, Span, Scope &scope) {
  Operand element = evaluate(*node.element, scope), axis = evaluate(*node.axis, scope);
  if (!axis.value.getAxis())
    trace.fail(axis.span, "a stack runs along one axis, but this is " + describe(axis.value),
               {{"a list of modules is written in brackets: '[Module() for n]'"}});
  if (!element.value.is<Instance *>() || element.value.as<Instance *>()->home.instance)
    failKind(trace, element, "a new module");
  Instance *instance = element.value.as<Instance *>();
  instance->home.instance = instance; // No member can claim it now.
  return {&stacks.emplace_back(instance, axis.value.getAxis())};
}

Value Evaluator::evaluate(const expr::If &node, Span, Scope &scope) {
  bool holds = toCondition(trace, evaluate(*node.condition, scope));
  return evaluate(holds ? *node.then : *node.otherwise, scope).value;
}

} // namespace eve::dsl
