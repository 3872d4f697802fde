// Moving the variables of a one-device program to the ranks of a mesh, and back.
#pragma once

#include "compiler/interpreter/MeshInterpreter.h"
#include "test/support/TestProgram.h"

namespace eve::test {

/// Gives `rank` its part of each of `whole`. Of the ranks that hold one part of a gradient, only
/// the first gets it, since theirs are to be summed.
void distribute(mlir::ModuleOp module, const Variables &whole, interpreter::MeshInterpreter &ranks,
                int64_t rank);

/// Puts the variables that `names` has together from `members`, and sums gradients over them. The
/// test fails if they differ in anything else that they share, or if padding is not zero.
Variables collect(mlir::ModuleOp module, const Variables &names,
                  interpreter::MeshInterpreter &ranks, llvm::ArrayRef<int64_t> members);

} // namespace eve::test
