// The entry that gives the logits of the next token.
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

namespace eve::dsl {

namespace names = abi::variable;

/// The logits at `input.position`, or null if the model's result is not one for each token.
static Tensor runOnPrompt(Program &program) {
  Emitter &emitter = program.emitter;
  AxisAttr batch = program.batch, pos = program.pos;
  Tensor prompt = emitter.load(names::kPrompt, emitter.i32, pos);
  Tensor tokens =
      batch.getSize() == 1 ? emitter.regroup(prompt, {}, batch) : emitter.broadcast(prompt, batch);
  Span span = program.trace.here;
  Value result = program.evaluator.call({{&program.model}, span}, {{{tokens}, span}}, span);
  if (!result.is<Tensor>())
    return {};
  Tensor logits = emitter.toFloats({result, span});
  if (!hasAll(axesOf(logits), {batch, pos}) || axesOf(logits).size() != 3)
    return {};
  logits = emitter.gather(logits, pos, emitter.load(names::kPosition, emitter.i32));
  return batch.getSize() == 1 ? emitter.regroup(logits, batch, {})
                              : emitter.gather(logits, batch, emitter.integer(0));
}

/// Adds the entry and gives its logits, or adds nothing and gives null.
static Tensor tryEntry(Program &program) {
  EntryOp entry = program.beginEntry(abi::entry::kPredict, Phase::Evaluating);
  try {
    if (Tensor logits = runOnPrompt(program)) {
      program.emitter.store(names::kLogits, logits);
      return logits;
    }
  } catch (const Error &) { // NOLINT(bugprone-empty-catch)
    // The model trains, so this is no mistake: it takes more than tokens, or needs its whole batch.
  }
  entry.erase();
  return {};
}

/// Makes the model again with one row, which works if its parameters stay as they are.
static Tensor tryOneRow(Program &program, const Source &source, const Settings &settings) {
  std::optional<Program> narrow;
  try {
    narrow.emplace(program.module, source, settings, program.batch);
  } catch (const Error &) {
    return {};
  }
  bool isSame = llvm::equal(narrow->parameters, program.parameters, [](Parameter *a, Parameter *b) {
    return a->variable == b->variable && a->getOrder() == b->getOrder();
  });
  return isSame && narrow->pos == program.pos ? tryEntry(*narrow) : Tensor();
}

void emitPredict(Program &program, const Source &source, const Settings &settings) {
  Tensor logits = tryOneRow(program, source, settings);
  if (!logits)
    logits = tryEntry(program);
  if (!logits)
    return;
  program.declare(names::kPrompt, Role::Input, program.emitter.i32, program.pos);
  program.declare(names::kPosition, Role::Input, program.emitter.i32);
  program.declare(names::kLogits, Role::Output, program.emitter.f32, axesOf(logits));
}

} // namespace eve::dsl
