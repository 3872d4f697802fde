// What `eve.scan` and `eve.scan_grad` have in common.
#pragma once

#include "dialects/eve/EveOps.h"

namespace eve {

/// Whether a scan's body may hold an op of this kind.
bool canRunInScan(mlir::Operation *op);
inline bool isInScan(mlir::Operation *op) { return mlir::isa<ScanOpInterface>(op->getParentOp()); }

inline mlir::OperandRange getYielded(mlir::Region &region) {
  return region.front().getTerminator()->getOperands();
}

/// The axes of the values in the regions.
Axes getInnerAxes(ScanOpInterface scan);
/// The axes along which states are independent.
Axes getMappedAxes(ScanOpInterface scan);
/// Counts the intervals, of which the last may be short.
AxisAttr getSavedAxis(ScanOpInterface scan);

/// Whether the operand or result has an element for each step.
inline bool isSequence(ScanOpInterface scan, mlir::Value tensor) {
  return llvm::is_contained(axesOf(tensor), scan.getAxis());
}

/// The results that follow the last states.
mlir::ResultRange getOutputs(ScanOpInterface scan);
/// The results of a scan that `saves`, or the operands of its derivative.
mlir::ValueRange getSavedStates(ScanOpInterface scan);

} // namespace eve
