#pragma once

#include "compiler/codegen/TensorRef.h"
#include "dialects/eve/EveOps.h"

#include <deque>

namespace eve::codegen {

/// The number of elements that exist along `axes`. A literal, unless the fusion bounds one.
Expr countElements(FusionOp fusion, AxesRef axes,
                   const llvm::DenseMap<mlir::Value, TensorRef> &tensors);

/// Computes the values of a fusion's body on demand, inside loops that a target's schedule opens.
/// Each value is emitted once, in the outermost loop that fixes all its axes.
class RowEvaluator {
public:
  using Values = llvm::DenseMap<mlir::Value, Expr>;

  /// Whether a product and the sum that it feeds are rounded once. A value that other kernels
  /// compute too would then not have the same bits in all.
  enum class Contraction : uint8_t { Off, On };

  /// Begins with no axis fixed, at the emitter's insertion point.
  explicit RowEvaluator(Emitter &e, Contraction contraction = Contraction::Off);

  /// Says where to read a value that is not computed: an input, or a finished reduction.
  void bind(mlir::Value value, TensorRef memory) { memories[value] = memory; }
  TensorRef getMemory(mlir::Value value) const { return memories.at(value); }

  /// Gives the value of a reduction that has one element in the current row.
  void define(mlir::Value value, Expr result) { define(value, {}, {result}); }
  /// The same for one that has a few, in row-major order of `axes`.
  void define(mlir::Value value, AxesRef axes, const Exprs &elements) {
    defined[value] = {Axes(axes), elements};
  }

  /// Runs `body` at `point`, which adds to the current one, within the loop being emitted. What is
  /// computed there is added to `kept`, for a later visit to the same point in the same block.
  void enter(const Point &point, llvm::function_ref<void()> body, Values *kept = nullptr);
  const Point &getPoint() const { return scopes.back().point; }

  /// A scalar, unless the value differs along the vector axis. A reduction that is neither bound
  /// nor defined gets a loop of its own.
  Expr evaluate(mlir::Value value);
  /// Combines `total` with the term that the reduction has at the current point.
  Expr accumulate(ReduceOp op, Expr total);

private:
  struct Scope {
    mlir::Block *block;
    Point point;
    Values values = Values();
  };

  struct Defined {
    Axes axes;
    Exprs elements;
  };

  Expr compute(mlir::Value value, const Point &point);
  Expr compute(const Defined &value, const Point &point);
  /// The multiplication that gives `value`, if it may be contracted.
  MapOp findProduct(mlir::Value value) const;
  Expr compute(MapOp op);
  Expr compute(RandomOp op, const Point &point);
  Expr compute(WindowOp op, const Point &point);
  Expr compute(GatherOp op, const Point &point);
  Expr compute(ReduceOp op, const Point &point);

  Emitter &e;
  Contraction contraction;
  std::deque<Scope> scopes;
  llvm::DenseMap<mlir::Value, TensorRef> memories;
  llvm::DenseMap<mlir::Value, Defined> defined;
};

} // namespace eve::codegen
