// The entry that clips the gradients and runs the optimizers.
#include "frontends/dsl/emit/Naming.h"
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

namespace eve::dsl {

namespace names = abi::variable;

namespace {

/// The scalars that every parameter's update shares.
struct Factors {
  Tensor lr, updates, clip, isFinite;
};

using Schedules = llvm::MapVector<StringRef, Operand>;

} // namespace

static Tensor loadOption(Program &program, StringRef name) {
  return program.emitter.load(std::string(names::kOptionPrefix) + name.str(), program.emitter.f32);
}

static void requireFunction(const Program &program, const Operand &operand) {
  if (!operand.value.is<Closure>() || operand.value.as<Closure>().definition->isModule)
    failKind(program.trace, operand, "a function of the step, such as cosine");
}

static Tensor callWithStep(Program &program, const Operand &function, Tensor step) {
  requireFunction(program, function);
  Value result = program.evaluator.call(function, {{{step}, function.span}}, function.span);
  Tensor factor = program.emitter.toFloats({result, function.span});
  if (!axesOf(factor).empty())
    fail(function.span, "this must give one number, but gives " + describe(Value{factor}));
  return factor;
}

/// Declares the flag that chooses among the standard schedules and the model's own.
static Schedules declareSchedules(Program &program, const Training &training) {
  Evaluator &evaluator = program.evaluator;
  Schedules schedules;
  for (StringRef name : {"cosine", "linear", "constant"})
    schedules[name] = program.blameTraining(evaluator.findInLibrary("optim", name));
  StringRef initial = "constant";
  if (auto own = training.settings.find("schedule"); own != training.settings.end()) {
    requireFunction(program, own->second);
    initial = own->second.value.as<Closure>().definition->name.text();
    schedules[initial] = own->second;
  }
  auto choices = llvm::to_vector(schedules.keys());
  if (const Define *define = evaluator.defines.find("schedule")) {
    initial = define->value;
    if (!schedules.contains(initial))
      fail({}, "-D schedule=" + define->value + ": the schedules are " + llvm::join(choices, ", ") +
                   suggest(initial, choices));
  }
  mlir::Builder builder(program.module);
  VariableOp option = program.declare(std::string(names::kOptionPrefix) + "schedule", Role::Option,
                                      program.emitter.f32);
  option.setInitialAttr(builder.getStringAttr(initial));
  option.setChoicesAttr(builder.getStrArrayAttr(choices));
  option.setHelp("How the learning rate falls after the warm-up.");
  return schedules;
}

static Tensor emitRate(Program &program, const Training &training) {
  Emitter &emitter = program.emitter;
  Schedules schedules = declareSchedules(program, training);
  Tensor step = emitter.load(names::kStep, emitter.f32), chosen = loadOption(program, "schedule");
  Tensor factor;
  for (auto [index, schedule] : llvm::enumerate(schedules.values())) {
    Tensor value = callWithStep(program, schedule, step);
    Tensor isChosen = emitter.map(Function::Eq, {chosen, emitter.constant(index)});
    factor = factor ? emitter.map(Function::Select, {isChosen, value, factor}) : value;
  }
  if (auto warmup = training.settings.find("warmup"); warmup != training.settings.end()) {
    Tensor isWarming = emitter.map(Function::Le, {step, loadOption(program, "warmup_steps")});
    factor = emitter.map(Function::Select,
                         {isWarming, callWithStep(program, warmup->second, step), factor});
  }
  return emitter.map(Function::Mul, {loadOption(program, "lr"), factor});
}

static Tensor loadGradient(Emitter &emitter, const Parameter &parameter) {
  return emitter.load(getGradientName(parameter), emitter.f32, parameter.getOrder());
}

static Tensor emitNorm(Program &program, ArrayRef<Parameter *> trained) {
  Emitter &emitter = program.emitter;
  Tensor total;
  for (const Parameter *parameter : trained) {
    Tensor gradient = loadGradient(emitter, *parameter);
    Tensor squares =
        emitter.sum(emitter.map(Function::Mul, {gradient, gradient}), parameter->getOrder());
    total = total ? emitter.map(Function::Add, {total, squares}) : squares;
  }
  return emitter.map(Function::Sqrt, total);
}

/// What the gradients are multiplied by, as in PyTorch's `clip_grad_norm_`.
static Tensor emitClip(Program &program, Tensor norm) {
  constexpr double kEpsilon = 1e-6;
  Emitter &emitter = program.emitter;
  Tensor limit = loadOption(program, "grad_clip"), one = emitter.constant(1);
  Tensor padded = emitter.map(Function::Add, {norm, emitter.constant(kEpsilon)});
  Tensor factor = emitter.map(Function::Min, {one, emitter.map(Function::Div, {limit, padded})});
  Tensor isOn = emitter.map(Function::Lt, {emitter.constant(0), limit});
  return emitter.map(Function::Select, {isOn, factor, one});
}

/// The step that the optimizers see, from 1. A skipped update does not use one up.
static Tensor countUpdate(Emitter &emitter, Tensor isFinite) {
  Tensor done = emitter.load(names::kUpdates, emitter.i32);
  Tensor next = emitter.map(Function::Add, {done, emitter.integer(1)});
  emitter.store(names::kUpdates, emitter.map(Function::Select, {isFinite, next, done}));
  return emitter.map(Function::ToFloat, next);
}

/// The last rule that picks the parameter wins.
static Operand chooseOptimizer(Program &program, const Parameter &parameter,
                               const Operand &fallback) {
  for (const OptimizeRule &rule : llvm::reverse(program.evaluator.declarations.optimizeRules))
    if (picks(rule, parameter, "share one optimizer"))
      return rule.optimizer;
  return fallback;
}

static void checkForward(const Program &program, const Instance &optimizer) {
  constexpr size_t kInputs = 3;
  Value forward = optimizer.members.lookup("forward").value;
  if (!forward.is<Closure>())
    return; // Calling it says what is wrong.
  const stmt::Definition &definition = *forward.as<Closure>().definition;
  if (definition.inputs.size() < kInputs ||
      (definition.inputs.size() > kInputs && !definition.inputs[kInputs].fallback))
    program.trace.fail(definition.name,
                       "an optimizer is called as 'forward(g, lr, step)', but this one takes " +
                           count(definition.inputs.size(), "input"));
}

/// Makes the parameter's own optimizer. Its checks know no names, so a failure gets the name here.
static Operand makeOptimizer(Program &program, Parameter &parameter, const Operand &recipe) try {
  return {program.evaluator.call(recipe, {{{&parameter}, recipe.span}}, recipe.span), recipe.span};
} catch (const Error &error) {
  throw Error(error.what() + ("note: the parameter is " + quote(parameter.path) + ", which has " +
                              describe(parameter.getOwnAxes()) + '\n'));
}

static void emitParameterUpdate(Program &program, Parameter &parameter, const Operand &recipe,
                                const Factors &factors) {
  Emitter &emitter = program.emitter;
  Span span = recipe.span;
  std::string path = "optimizer." + parameter.path;
  Trace::Call frame(program.trace, {.call = span, .path = path});
  llvm::SaveAndRestore ambient(emitter.ambient, parameter.getStackAxes());
  Operand optimizer = makeOptimizer(program, parameter, recipe);
  llvm::append_range(program.optimizerState,
                     nameOptimizer(program.trace, *optimizer.value.as<Instance *>(), parameter));
  checkForward(program, *optimizer.value.as<Instance *>());

  Tensor gradient = emitter.map(Function::Mul, {loadGradient(emitter, parameter), factors.clip});
  Value result = program.evaluator.call(
      optimizer, {{{gradient}, span}, {{factors.lr}, span}, {{factors.updates}, span}}, span);
  if (!result.isTensor())
    fail(span, "an optimizer's 'forward' returns the parameter's new value, but this one gives " +
                   describe(result));
  Tensor fitted = emitter.fit({result, span}, parameter);
  if (Axes missing = subtract(parameter.getOwnAxes(), axesOf(emitter.toTensor({result, span})));
      !missing.empty())
    fail(span,
         "an optimizer's 'forward' returns the parameter's new value, but this one's lacks " +
             citeAxes(missing),
         {{quote(parameter.path) + " has " + describe(parameter.getOwnAxes())}});
  emitter.entry.assigned[&parameter] = fitted;
  for (auto [changed, value] : emitter.entry.assigned.takeVector()) {
    if (changed != &parameter && !changed->names.empty())
      fail(span, "an optimizer cannot assign to the model's buffer " + quote(changed->path));
    emitter.store(changed->variable,
                  emitter.map(Function::Select, {factors.isFinite, value, emitter.read(*changed)}));
  }
  emitter.store(getGradientName(parameter),
                emitter.broadcast(emitter.constant(0), parameter.getOrder()));
}

void emitUpdate(Program &program, const Training &training) {
  Emitter &emitter = program.emitter;
  auto trained =
      llvm::filter_to_vector(program.parameters, [](Parameter *each) { return each->isTrained; });
  if (trained.empty())
    fail(program.model.definition->name, "this model has no parameter to train");
  for (const OptimizeRule &rule : program.evaluator.declarations.optimizeRules)
    checkPicks(rule, trained);
  llvm::erase_if(trained, std::mem_fn(&Parameter::isFrozen));
  program.declare(names::kStep, Role::Input, emitter.f32);
  program.declare(names::kUpdates, Role::State, emitter.i32);
  program.declare(names::kLr, Role::Output, emitter.f32);
  program.declare(names::kGradNorm, Role::Output, emitter.f32);

  program.beginEntry(abi::entry::kUpdate, Phase::Updating);
  Trace::Call frame(program.trace, {.call = program.trace.here, .path = "optimizer"});
  Tensor norm = emitNorm(program, trained);
  Tensor isFinite = emitter.map(Function::Lt, {norm, emitter.constant(INFINITY)});
  Factors factors{emitRate(program, training), countUpdate(emitter, isFinite),
                  emitClip(program, norm), isFinite};
  emitter.store(names::kGradNorm, norm);
  emitter.store(names::kLr, factors.lr);

  Operand fallback = training.settings.lookup("optimizer");
  if (fallback.value.is<None>())
    fallback = program.blameTraining(program.evaluator.findInLibrary("optim", "AdamW"));
  for (Parameter *parameter : trained)
    emitParameterUpdate(program, *parameter, chooseOptimizer(program, *parameter, fallback),
                        factors);
}

} // namespace eve::dsl
