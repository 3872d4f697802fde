#pragma once

#include "compiler/interpreter/Tensor.h"

namespace eve::interpreter {

/// The results of a collective on the member at `index`, from what each member has computed.
llvm::SmallVector<Tensor> communicate(mlir::Operation *op, llvm::ArrayRef<const Values *> members,
                                      int64_t index);

} // namespace eve::interpreter
