// A model on its way to the variables and entries that runtime/program/Abi.h describes.
#pragma once

#include "frontends/dsl/evaluate/Evaluator.h"
#include "frontends/dsl/evaluate/Rows.h"

namespace eve::dsl {

/// What an `init` rule does with `loaded`.
struct LoadedUse {
  /// Whether it reads it other than through `overlay`.
  bool needsWhole;
  bool isRead;
  bool keepsValues;
  /// The dimensions along which no `overlay` lets it be smaller.
  std::vector<int> fixedDimensions;
};

/// A model that has been made and named.
struct Program {
  Program(mlir::ModuleOp module, const Source &source, const Settings &settings,
          AxisAttr unitAxis = {});

  /// Adds an entry to the module, and makes it the one that ops go to.
  EntryOp beginEntry(StringRef name, Phase phase);
  /// Adds a variable ahead of the entries.
  VariableOp declare(StringRef name, Role role, mlir::Type element, AxesRef order = {},
                     Span origin = {});
  /// A value as an operand that the `train` block is to blame for.
  Operand blameTraining(Value value) const {
    return {std::move(value), evaluator.declarations.trainKeyword};
  }

  mlir::ModuleOp module;
  Evaluator evaluator;
  Emitter &emitter = evaluator.emitter;
  Trace &trace = evaluator.trace;
  Instance &model;
  /// The model's parameters and buffers.
  std::vector<Parameter *> parameters;
  /// The buffers of the optimizers, once `update` has been emitted.
  std::vector<Parameter *> optimizerState;
  /// Of the parameters that `init` rules pick, once `emitStart` has run.
  llvm::MapVector<const Parameter *, LoadedUse> loadedUses;
  /// The axes of the tokens.
  AxisAttr batch, pos;
  /// Set if the model says how records become rows.
  std::optional<Rows> rows;

private:
  mlir::Operation *firstEntry = nullptr;
};

std::string getGradientName(const Parameter &parameter);

// Each of these adds entries, with the inputs and outputs that only they use.

/// `micro_step` and `eval`. Gives the settings of the `train` block.
Training emitSteps(Program &program);
void emitUpdate(Program &program, const Training &training);
/// `init` and `init_state`; for wrappers `init_added`, and for `init` rules `init_loaded`.
void emitStart(Program &program);
/// `merge`, if any wrapper can be folded away.
void emitMerge(Program &program);
/// `predict`, unless the model cannot generate.
void emitPredict(Program &program, const Source &source, const Settings &settings);

/// Declares parameters, state and options, and describes the model in the module's attributes.
void emitDeclarations(Program &program);
/// Puts what import and export need to know in `kExchangeAttribute`.
void emitExchange(Program &program);

/// Describes `rows` in the module's attributes, if the model has them.
void emitRows(Program &program, const Training &training);

/// Looks at what the entries read: parameters that cannot learn, and options that fp32 would
/// change.
void checkProgram(Program &program, const Training &training, llvm::raw_ostream &warnings);

} // namespace eve::dsl
