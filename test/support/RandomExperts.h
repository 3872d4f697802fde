// Random models with experts, as the frontend would write them.
#pragma once

#include "test/support/TestProgram.h"

namespace eve::test {

struct ExpertModel {
  /// Divides the number of experts.
  int64_t ranks;
  AxisAttr expert, ffn, pos;
  /// The names of the variables that are stacked along `expert`. A router is not.
  llvm::DenseSet<llvm::StringRef> stacks;
  /// Whether a stack may have some use besides the rows of a call.
  bool needsWholeStacks = false;
};

/// Fills `program` with a few layers of experts and trains them. Only its inputs have tokens.
ExpertModel buildRandomExperts(TestProgram &program);

} // namespace eve::test
