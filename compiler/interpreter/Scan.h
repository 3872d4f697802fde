#pragma once

#include "compiler/interpreter/Tensor.h"
#include "dialects/eve/Scan.h"

namespace eve::interpreter {

/// The results of an `eve.scan` or an `eve.scan_grad`.
llvm::SmallVector<Tensor> evaluateScan(ScanOpInterface op,
                                       const llvm::DenseMap<mlir::Value, Tensor> &operands);

} // namespace eve::interpreter
