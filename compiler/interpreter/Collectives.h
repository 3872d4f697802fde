#pragma once

#include "compiler/interpreter/Tensor.h"

namespace eve::interpreter {

/// The ranks on whose values or number the op's results depend. None for most ops.
Group findGroup(mlir::Operation *op);

/// The results of such an op on the member at `index`, from what each member has computed.
llvm::SmallVector<Tensor> communicate(mlir::Operation *op, llvm::ArrayRef<const Values *> members,
                                      int64_t index);

} // namespace eve::interpreter
