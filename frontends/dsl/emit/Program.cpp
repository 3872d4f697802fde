#include "frontends/dsl/emit/Program.h"

#include "frontends/dsl/emit/Naming.h"

namespace eve::dsl {

/// The axes that `forward` gives its tokens, or else those named `batch` and `pos`.
static Axes findTokenAxes(Evaluator &evaluator, const Instance &model) {
  Value forward = model.members.lookup("forward").value;
  if (forward.is<Closure>() && !forward.as<Closure>().definition->inputs.empty()) {
    auto [definition, scope] = forward.as<Closure>();
    if (const ExprPtr &type = definition->inputs.front().axes) {
      Axes axes = toAxes(evaluator.trace, evaluator.evaluate(*type, *scope));
      if (axes.size() != 2)
        fail(type->span, "a model's tokens have two axes: rows, then positions");
      return axes;
    }
  }
  Axes axes;
  for (StringRef name : {"batch", "pos"}) {
    Value axis = evaluator.find(name, *evaluator.declarations.trainScope).value_or(Value());
    if (!axis.is<AxisAttr>() || llvm::is_contained(axes, axis.as<AxisAttr>()))
      fail(
          model.definition->name, "this model does not say which axes its tokens have",
          {{"declare 'axis batch = ..., pos = ...' and write 'forward(tokens: int[batch, pos])'"}});
    axes.push_back(axis.as<AxisAttr>());
  }
  return axes;
}

static void freeze(ArrayRef<Rule> rules, ArrayRef<Parameter *> parameters) {
  for (const Rule &rule : rules) {
    checkPicks(rule, parameters);
    for (Parameter *parameter : parameters)
      parameter->isFrozen |= picks(rule, *parameter, "are frozen together");
  }
  if (!rules.empty() && llvm::none_of(parameters, std::mem_fn(&Parameter::learns)))
    fail(rules.back().span, "every parameter is frozen, so nothing would learn");
}

Program::Program(mlir::ModuleOp module, const Source &source, const Settings &settings,
                 AxisAttr unitAxis)
    : module(module), evaluator(module.getContext(), settings, unitAxis),
      model(evaluator.loadModel(source)), parameters(nameModel(trace, model)) {
  freeze(evaluator.declarations.freezeRules, parameters);
  Axes tokens = findTokenAxes(evaluator, model);
  batch = tokens.front();
  pos = tokens.back();
  if (evaluator.declarations.rows)
    rows.emplace(evaluator.runRows());
}

EntryOp Program::beginEntry(StringRef name, Phase phase) {
  trace.here = evaluator.declarations.trainKeyword;
  auto builder = mlir::OpBuilder::atBlockEnd(module.getBody());
  auto entry = EntryOp::create(builder, trace.getLocation(module.getContext()), name);
  if (!firstEntry)
    firstEntry = entry;
  emitter.beginEntry(entry.getBody(), phase);
  return entry;
}

VariableOp Program::declare(StringRef name, Role role, mlir::Type element, AxesRef order,
                            Span origin) {
  auto builder =
      firstEntry ? mlir::OpBuilder(firstEntry) : mlir::OpBuilder::atBlockEnd(module.getBody());
  trace.here = origin.isUsers() ? origin : evaluator.declarations.trainKeyword;
  return VariableOp::create(builder, trace.getLocation(module.getContext()), name, role, element,
                            order);
}

std::string getGradientName(const Parameter &parameter) { return "grad." + parameter.variable; }

} // namespace eve::dsl
