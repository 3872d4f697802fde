#pragma once

#include "compiler/analysis/Bounds.h"
#include "compiler/analysis/Layouts.h"

#include "llvm/ADT/SetVector.h"

namespace eve {

/// The ops of one row kernel.
struct FusionGroup {
  /// No other group computes these.
  llvm::SmallVector<mlir::Operation *> anchors;
  /// The anchors and all that they recompute, operands first.
  llvm::SetVector<mlir::Operation *> ops;
  llvm::SetVector<mlir::Value> inputs;
  Axes rows;
  /// Of all its anchors. The axis is the first of `rows`.
  Bound bound;
  /// The anchor in whose place the kernel runs.
  mlir::Operation *place = nullptr;

  /// The kernel that shares the most with its first anchor, and why the two are not one.
  struct Miss {
    mlir::Location relative;
    llvm::StringRef reason;
  };
  std::optional<Miss> miss;
};

/// Greedily puts each anchor in the group with which it shares the most bytes.
std::vector<FusionGroup> findFusionGroups(EntryOp entry, const Bounds &bounds);

} // namespace eve
