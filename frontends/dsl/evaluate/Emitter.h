// Turns operands into tensors of the entry being built, and checks their axes.
#pragma once

#include "dialects/eve/Precision.h"
#include "frontends/dsl/evaluate/Convert.h"

#include "mlir/IR/IRMapping.h"

namespace eve::dsl {

class Rows;

/// What the ops being emitted are for.
enum class Phase : uint8_t { Declaring, Starting, Training, Evaluating, Updating, Merging };

/// The sum of a `loss name +=` or a `metric name +=`.
struct Tally {
  bool isLoss;
  Span name;
  Tensor total;
};

/// What is known about the entry being built.
struct EntryState {
  mlir::Block *block;
  Phase phase;
  llvm::StringMap<Tensor> loads = {};
  /// Buffers that have been assigned and, when starting, the parameters that have their value.
  llvm::MapVector<const Parameter *, Tensor> assigned = {};
  llvm::MapVector<StringRef, Tally> tallies = {};
  /// Of tensors from other blocks.
  mlir::IRMapping copies = {};
  /// The number of random draws by each member.
  llvm::StringMap<uint64_t> draws = {};
  /// On the axes of the tokens, and false for padding. Null unless rows differ in length.
  Tensor isReal = {};
};

/// The body of a scan, while it runs.
struct ScanStep {
  AxisAttr axis;
  /// The states, and what has been computed from them.
  llvm::DenseSet<Tensor> stateful = decltype(stateful)();
};

class Emitter {
public:
  /// Until an entry begins, ops go to a block of their own. An entry copies those that it uses, so
  /// a module's arguments and members can be computed from options.
  Emitter(mlir::MLIRContext *context, Trace &trace);

  void beginEntry(mlir::Block *block, Phase phase);

  mlir::MLIRContext *getContext() const { return builder.getContext(); }

  /// The operands must suit the op: mistakes are reported before it is made.
  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    auto op =
        Op::create(builder, trace.getLocation(getContext()), std::forward<Arguments>(arguments)...);
    checkResults(op);
    if (isPrecise)
      markPrecise(op);
    return op;
  }

  Tensor constant(double value);
  Tensor integer(int64_t value);
  Tensor load(StringRef variable, mlir::Type element, AxesRef axes = {});
  void store(StringRef variable, Tensor value);
  Tensor map(Function function, ArrayRef<Tensor> inputs);
  Tensor sum(Tensor input, AxesRef axes);
  Tensor regroup(Tensor input, AxesRef from, AxesRef to);
  Tensor gather(Tensor input, AxisAttr axis, Tensor indices);
  /// Repeats `input` along those of `axes` that it lacks.
  Tensor broadcast(Tensor input, AxesRef axes);
  Tensor random(Distribution distribution, AxesRef axes);

  /// Whether reducing `input` along `axes` would mix padding with tokens.
  bool meetsPadding(Tensor input, AxesRef axes) const;
  /// `input`, with `filler` for any padding that reducing it along `axes` would meet.
  Tensor hidePadding(Tensor input, AxesRef axes, double filler);

  /// The one axis that stands for a group in an op that takes no groups.
  AxisAttr merge(AxesRef group);

  /// Takes numbers, booleans, options and parameters too.
  Tensor toTensor(const Operand &operand);
  Tensor toFloats(const Operand &operand);
  Tensor toIndices(const Operand &operand);
  Tensor toMask(const Operand &operand);
  /// Converts operands to the widest of their element types: boolean, integer or float.
  SmallVector<Tensor> unify(ArrayRef<Operand> operands);
  /// The value of a parameter's whole variable.
  Tensor read(const Parameter &parameter);
  /// `operand` as the new value of a parameter's whole variable.
  Tensor fit(const Operand &operand, const Parameter &parameter);

  /// The axes of a tensor that the code at hand knows of.
  Axes getVisibleAxes(Tensor tensor) const { return subtract(axesOf(tensor), ambient); }
  /// Fails unless one of the tensors has every axis of the others.
  void requireNested(ArrayRef<Tensor> tensors, ArrayRef<Operand> operands);
  /// Fails if the code at hand sees only one position of any of `axes`.
  void requireOwn(AxesRef axes);
  /// Fails unless `tensor`, the value of `operand`, has the axes that `user` works along.
  void requireAxes(StringRef user, const Operand &operand, Tensor tensor, AxesRef axes);
  /// Fails if `kept` has any of the axes that `user` adds.
  void requireNew(StringRef user, const Operand &operand, AxesRef kept, AxesRef added);

  Trace &trace;
  mlir::Type f32, i32, i64, i1;
  EntryState entry;
  /// The experts being called, innermost last.
  std::vector<const Choice *> choices;
  /// Axes that code runs along unawares: an expert's tokens, a scan's positions, or the stacks of a
  /// parameter that is being started or updated.
  Axes ambient;
  std::optional<ScanStep> step;
  /// What `normal()` draws along: the axes of the parameter being started.
  Axes drawnAxes;
  /// Whether the code at hand runs within `precise(...)`.
  bool isPrecise = false;
  /// Set while the `rows` block runs.
  Rows *rows = nullptr;
  /// The parts of each axis that was declared with `++`.
  llvm::DenseMap<AxisAttr, std::vector<Axes>> partsOf;

private:
  void checkResults(mlir::Operation *op);
  void followState(mlir::Operation *op);
  Tensor copyIntoEntry(Tensor tensor);
  Tensor readChosen(const Operand &operand);

  mlir::OpBuilder builder;
  mlir::Block declarations;
};

} // namespace eve::dsl
