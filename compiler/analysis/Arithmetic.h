#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace eve {

/// The arithmetic that the model asks of `op`. What a kernel computes twice counts once.
double countFlops(mlir::Operation *op);

struct Arithmetic {
  double flops = 0;
  /// The part that grows with the square of a row's length.
  double attentionFlops = 0;
};

/// Of one micro-batch. `module` must be differentiated, and not yet sharded: a rank's program also
/// has padding, work that all ranks repeat, and room for rows that may come to its experts.
Arithmetic countMicroStep(mlir::ModuleOp module);

} // namespace eve
