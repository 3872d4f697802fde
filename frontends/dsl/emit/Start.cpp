// The entries that give parameters and state their starting values.
#include "frontends/dsl/emit/Program.h"
#include "frontends/dsl/evaluate/Builtins.h"
#include "runtime/program/Abi.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace eve::dsl {

using Parameters = std::vector<Parameter *>;

/// So that a starting value can use those that are declared before it.
static Parameters sortByDeclaration(Parameters parameters) {
  llvm::sort(parameters, [](Parameter *a, Parameter *b) { return a->serial < b->serial; });
  return parameters;
}

static Tensor evaluateFor(Program &program, const Parameter &parameter, const Expr &expr,
                          Scope &scope) {
  Emitter &emitter = program.emitter;
  Trace::Call frame(program.trace, {.call = parameter.origin, .path = parameter.path});
  llvm::SaveAndRestore ambient(emitter.ambient, parameter.getStackAxes());
  llvm::SaveAndRestore drawn(emitter.drawnAxes, parameter.getOwnAxes());
  Operand value = program.evaluator.evaluate(expr, scope);
  program.trace.here = value.span;
  return emitter.fit(value, parameter);
}

/// Its declared starting value, which later ones then see.
static Tensor drawFresh(Program &program, const Parameter &parameter) {
  Tensor value = evaluateFor(program, parameter, *parameter.start, *parameter.scope);
  program.emitter.entry.assigned[&parameter] = value;
  return value;
}

static void start(Program &program, const Parameters &parameters) {
  for (const Parameter *parameter : sortByDeclaration(parameters))
    program.emitter.store(parameter->variable, drawFresh(program, *parameter));
}

static Tensor loadWhole(Emitter &emitter, const Parameter &parameter) {
  return emitter.load(parameter.variable, emitter.f32, parameter.getOrder());
}

/// The `top` of what `overlay(under, top)` makes, or null for any other value.
static Tensor getOverlaid(Tensor value) {
  auto select = value.getDefiningOp<MapOp>();
  if (!select || select.getFunction() != Function::Select)
    return {};
  Tensor top = select.getOperand(1);
  auto isThere = select.getOperand(0).getDefiningOp<MapOp>();
  bool matches = isThere && isThere.getFunction() == Function::Eq &&
                 llvm::count(isThere.getInputs(), top) == 2;
  return matches ? top : Tensor();
}

/// `value`, and all that it is computed from.
static llvm::SetVector<Tensor> listInputs(Tensor value, bool entersOverlays) {
  llvm::SetVector<Tensor> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    mlir::ValueRange operands = reached[next].getDefiningOp()->getOperands();
    reached.insert_range(!entersOverlays && getOverlaid(reached[next]) ? operands.take_back()
                                                                       : operands);
  }
  return reached;
}

static LoadedUse findUse(const Parameter &parameter, Tensor value, Tensor loaded) {
  llvm::SetVector<Tensor> inputs = listInputs(value, /*entersOverlays=*/true);
  LoadedUse use{.needsWhole = listInputs(value, /*entersOverlays=*/false).contains(loaded),
                .isRead = inputs.contains(loaded),
                .keepsValues = value == loaded || getOverlaid(value) == loaded,
                .fixedDimensions = {}};
  for (size_t index = 0; index < parameter.dimensions.size(); ++index) {
    auto forbidsGrowth = [&](Tensor input) {
      auto along = input.getDefiningOp()->getAttrOfType<AxesAttr>(kGrowthAttribute);
      return along && !hasAny(parameter.dimensions[index], along.getValue());
    };
    if (llvm::any_of(inputs, forbidsGrowth))
      use.fixedDimensions.push_back(static_cast<int>(index));
  }
  return use;
}

/// The last rule that picks the parameter wins. Without one it stays as loaded.
static Tensor applyRules(Program &program, ArrayRef<InitRule> rules, const Parameter &parameter,
                         Tensor fresh, Tensor loaded) {
  for (const InitRule &rule : llvm::reverse(rules)) {
    if (!picks(rule, parameter, "start by one rule"))
      continue;
    rule.scope->bindings["fresh"].value = {fresh};
    rule.scope->bindings["loaded"].value = {loaded};
    Tensor value = evaluateFor(program, parameter, *rule.value, *rule.scope);
    program.loadedUses[&parameter] = findUse(parameter, value, loaded);
    return value;
  }
  return loaded;
}

/// What a wrapper adds may be absent from a file, and then starts from its base's final weights.
static void startFromLoaded(Program &program, StringRef entry, ArrayRef<InitRule> rules) {
  Emitter &emitter = program.emitter;
  program.beginEntry(entry, Phase::Starting);
  llvm::DenseSet<const Parameter *> added;
  for (const Wrapping &wrapping : program.evaluator.declarations.wrappings)
    added.insert_range(wrapping.parameters);
  Parameters parameters = sortByDeclaration(program.parameters);
  auto settle = [&](const Parameter *parameter, Tensor fresh, Tensor loaded) {
    Tensor value = applyRules(program, rules, *parameter, fresh, loaded);
    emitter.entry.assigned[parameter] = value;
    if (value != loadWhole(emitter, *parameter))
      emitter.store(parameter->variable, value);
  };

  llvm::MapVector<const Parameter *, Tensor> own;
  for (const Parameter *parameter : parameters)
    if (!added.contains(parameter))
      own[parameter] = rules.empty() ? Tensor() : drawFresh(program, *parameter);
  for (auto [parameter, fresh] : own)
    settle(parameter, fresh, loadWhole(emitter, *parameter));

  Operand overlay = program.blameTraining(program.evaluator.findInLibrary("prelude", "overlay"));
  for (const Parameter *parameter : parameters) {
    if (!added.contains(parameter))
      continue;
    Tensor fresh = drawFresh(program, *parameter);
    Value loaded = program.evaluator.call(overlay, {{{fresh}}, {{loadWhole(emitter, *parameter)}}},
                                          parameter->origin);
    settle(parameter, fresh, loaded.as<Tensor>());
  }
}

void emitStart(Program &program) {
  Emitter &emitter = program.emitter;
  const Declarations &declarations = program.evaluator.declarations;
  program.beginEntry(abi::entry::kInit, Phase::Starting);
  start(program, program.parameters);

  program.beginEntry(abi::entry::kInitState, Phase::Starting);
  for (const Parameter *parameter : program.parameters)
    emitter.entry.assigned[parameter] = loadWhole(emitter, *parameter);
  emitter.store(abi::variable::kUpdates, emitter.integer(0));
  start(program, program.optimizerState);

  if (!declarations.wrappings.empty())
    startFromLoaded(program, abi::entry::kInitAdded, {});
  for (const InitRule &rule : declarations.initRules)
    checkPicks(rule, program.parameters);
  if (!declarations.initRules.empty())
    startFromLoaded(program, abi::entry::kInitLoaded, declarations.initRules);
  program.module.walk([](MapOp op) { op->removeAttr(kGrowthAttribute); });
}

} // namespace eve::dsl
