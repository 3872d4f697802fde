// How ops take part in reduced precision.
#pragma once

#include "dialects/eve/EveOps.h"

namespace eve {

/// The unit attribute that keeps an op in fp32. Clones carry it, and CSE respects it.
inline constexpr llvm::StringLiteral kPreciseAttr = "eve.precise";

/// Whether `op` is of a kind whose operands reduced precision rounds.
inline bool isMatrixProduct(mlir::Operation *op) {
  return mlir::isa<DotOp, GroupedDotOp, GroupedOuterOp, AttentionOp, AttentionGradOp>(op);
}

inline bool isRounding(mlir::Operation *op) {
  auto map = mlir::dyn_cast<MapOp>(op);
  return map && llvm::is_contained({Function::RoundBF16, Function::RoundF16}, map.getFunction());
}

inline bool isPrecise(mlir::Operation *op) { return op->hasAttr(kPreciseAttr); }

/// Leaves alone an op that would never be rounded.
inline void markPrecise(mlir::Operation *op) {
  if (isMatrixProduct(op))
    op->setAttr(kPreciseAttr, mlir::UnitAttr::get(op->getContext()));
}

/// While it lives, the ops that `builder` creates are precise if `source` is.
class InheritPrecision : mlir::OpBuilder::Listener {
public:
  InheritPrecision(mlir::OpBuilder &builder, mlir::Operation *source) : builder(builder) {
    assert(!builder.getListener() && "a builder has only one listener");
    if (isPrecise(source))
      builder.setListener(this);
  }
  InheritPrecision(const InheritPrecision &) = delete;
  InheritPrecision &operator=(const InheritPrecision &) = delete;
  ~InheritPrecision() override { builder.setListener(nullptr); }

private:
  void notifyOperationInserted(mlir::Operation *op, mlir::OpBuilder::InsertPoint) override {
    markPrecise(op);
  }

  mlir::OpBuilder &builder;
};

} // namespace eve
