// The entries that run the model on a batch.
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

namespace eve::dsl {

namespace names = abi::variable;

static Training runOnBatch(Program &program) {
  Emitter &emitter = program.emitter;
  Axes axes = {program.batch, program.pos};
  Tensor tokens = emitter.load(names::kTokens, emitter.i32, axes);
  if (program.rows)
    emitter.entry.isReal =
        emitter.map(Function::Lt, {emitter.create<IotaOp>(program.pos),
                                   emitter.load(names::kLengths, emitter.i32, program.batch)});
  return program.evaluator.runTraining(tokens, emitter.load(names::kTargets, emitter.i32, axes));
}

/// This micro-batch's part of the step's average of `value`, which has no axes but the tokens'.
static Tensor weigh(Program &program, Tensor value) {
  Emitter &emitter = program.emitter;
  if (axesOf(value).empty())
    return emitter.map(Function::Mul, {value, emitter.load(names::kShare, emitter.f32)});
  Axes axes = {program.batch, program.pos};
  Tensor weights = emitter.load(names::kWeights, emitter.f32, axes), zero = emitter.constant(0);
  // A token that is not scored may have any loss, NaN included.
  Tensor isScored = emitter.map(Function::Lt, {zero, weights});
  Tensor weighted = emitter.map(Function::Mul, {value, weights});
  return emitter.sum(emitter.map(Function::Select, {isScored, weighted, zero}), axes);
}

static Axes getSpareAxes(const Program &program, Tensor value) {
  return subtract(axesOf(value), {program.batch, program.pos});
}

static void checkLoss(const Program &program, Span name, Tensor loss) {
  if (Axes spare = getSpareAxes(program, loss); !spare.empty())
    fail(name, "a loss has one value for each token or one in all, but this has " + citeAxes(spare),
         {{"it has " + describe(axesOf(loss)) + "; reduce it with 'sum' or 'mean'"}});
}

static Tensor weighMainLoss(Program &program, const Operand &loss) {
  Emitter &emitter = program.emitter;
  program.trace.here = loss.span;
  if (!loss.value.isTensor())
    failKind(program.trace, loss, "a tensor");
  Tensor values = emitter.toFloats(loss);
  checkLoss(program, loss.span, values);
  return weigh(program, emitter.broadcast(values, {program.batch, program.pos}));
}

static Training emitMicroStep(Program &program) {
  Emitter &emitter = program.emitter;
  program.beginEntry(abi::entry::kMicroStep, Phase::Training);
  Trace::Call frame(program.trace, {.call = program.trace.here, .path = "loss"});
  Training training = runOnBatch(program);
  Tensor objective = weighMainLoss(program, training.loss);
  for (const auto &[name, tally] : emitter.entry.tallies) {
    if (tally.isLoss)
      checkLoss(program, tally.name, tally.total);
    else if (!getSpareAxes(program, tally.total).empty())
      continue; // `train` can read such a metric, but a log has no room for it.
    std::string output = std::string(names::kMetricPrefix) + name.str();
    program.declare(output, Role::Output, emitter.f32, {}, tally.name);
    Tensor part = weigh(program, tally.total);
    emitter.store(output, part);
    if (tally.isLoss)
      objective = emitter.map(Function::Add, {objective, part});
  }
  program.trace.here = training.loss.span;
  for (auto [buffer, value] : emitter.entry.assigned)
    emitter.store(buffer->variable, value);
  emitter.store(names::kLoss, objective);
  emitter.create<BackwardOp>(objective);
  return training;
}

Training emitSteps(Program &program) {
  Emitter &emitter = program.emitter;
  Axes axes = {program.batch, program.pos};
  program.declare(names::kTokens, Role::Input, emitter.i32, axes);
  program.declare(names::kTargets, Role::Input, emitter.i32, axes);
  program.declare(names::kWeights, Role::Input, emitter.f32, axes);
  if (program.rows)
    program.declare(names::kLengths, Role::Input, emitter.i32, program.batch);
  program.declare(names::kShare, Role::Input, emitter.f32);
  program.declare(names::kKey, Role::Input, emitter.i64);
  program.declare(names::kLoss, Role::Output, emitter.f32);
  Training training = emitMicroStep(program);

  program.beginEntry(abi::entry::kEval, Phase::Evaluating);
  Trace::Call frame(program.trace, {.call = program.trace.here, .path = "loss"});
  emitter.store(names::kLoss, weighMainLoss(program, runOnBatch(program).loss));
  return training;
}

} // namespace eve::dsl
