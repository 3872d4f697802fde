// Scans of the kinds that a kernel treats differently.
#pragma once

#include "test/support/TestProgram.h"

namespace eve::test {

struct ScanSizes {
  int64_t length, keys, values;
  /// 0 leaves it to the compiler.
  int64_t interval = 0;
  int64_t heads = 2;
};

struct NamedRecurrence {
  const char *name;
  /// Builds it on new parameters, and gives its last states and its outputs. No state grows.
  llvm::SmallVector<mlir::Value> (*build)(TestProgram &, const ScanSizes &);
};

/// RWKV-7's comes first.
llvm::ArrayRef<NamedRecurrence> getRecurrences();

} // namespace eve::test
