#pragma once

#include "compiler/sharding/experts/Exchange.h"
#include "compiler/sharding/experts/ExpertPlacement.h"

namespace eve::sharding {

/// Builds the ops that run away, on demand. What lies with the experts has room for the worst case,
/// so it is forgotten as soon as another route's rows come, and built again if it is needed again.
class ExpertRows {
public:
  /// Gives the rank's part of a stack.
  using StackLookup = std::function<mlir::Value(mlir::Value, AxisAttr)>;

  ExpertRows(RankBuilder &builder, const ExpertPlacement &placement, StackLookup getStack)
      : b(builder), placement(placement), getStack(std::move(getStack)) {}

  /// Whether the op gives rows that lie with the experts.
  bool givesRows(mlir::Operation *op) const;
  /// Runs such an op, unless its results are at hand.
  void run(mlir::Operation *op);
  /// What an op that sums rows adds to the rank's part of a gradient. `addend` may be null.
  mlir::Value sumRows(mlir::Operation *op, mlir::Value addend);

  /// `value`, or what comes back of it if it lies with the experts.
  mlir::Value getAtHome(mlir::Value value);

private:
  void enter(RouteOp route);
  mlir::Value getAway(mlir::Value value);
  mlir::Value multiplyOut(GroupedOuterOp op, mlir::Value addend);

  RankBuilder &b;
  const ExpertPlacement &placement;
  StackLookup getStack;

  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Exchange>> exchanges;
  llvm::DenseMap<mlir::Value, mlir::Value> returned;

  /// A stretch of ops on one route's rows.
  struct Visit {
    int64_t number = 0;
    RouteOp route;
    const Exchange *exchange = nullptr;
    llvm::DenseMap<mlir::Value, mlir::Value> rows = decltype(rows)();
  } visit;
};

} // namespace eve::sharding
