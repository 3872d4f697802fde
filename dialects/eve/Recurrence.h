// Makes a scan out of a step that was written with ordinary ops.
#pragma once

#include "dialects/eve/Scan.h"

namespace eve {

/// A step is written at the end of a block as if it were taken at all positions at once, with
/// placeholders for the states. Whatever follows from those must satisfy `canRunInScan`, and map
/// the axis.
class Recurrence {
public:
  /// Adds the placeholders.
  Recurrence(mlir::OpBuilder &builder, mlir::Location loc, AxisAttr axis, mlir::ValueRange initial);

  /// As they are before a step. They have the axis.
  llvm::ArrayRef<mlir::Value> getStates() const { return states; }

  /// Replaces the ops that follow from the states with a scan, and gives the last states and then
  /// the outputs. The other ops stay, and run once for all positions. `next` may lack axes of the
  /// states. An `interval` of 0 is chosen from the sizes.
  llvm::SmallVector<mlir::Value> close(mlir::ValueRange next, mlir::ValueRange outputs,
                                       int64_t interval = 0);

private:
  mlir::OpBuilder &builder;
  mlir::Location loc;
  AxisAttr axis;
  llvm::SmallVector<mlir::Value> initial, states;
};

} // namespace eve
