#pragma once

#include "compiler/analysis/Layouts.h"

#include "llvm/ADT/SetVector.h"

namespace eve {

/// For one element of a fusible op, in additions.
int64_t getCost(mlir::Operation *op);
/// The most that is spent again for each element of a broadcast.
inline constexpr int64_t kRepeatBudget = 7;

/// How to compute a value within one kernel.
struct Recipe {
  /// Operands before their users. The last gives the value.
  llvm::SmallSetVector<mlir::Operation *, 8> ops;
  /// Anchors and values that no row kernel computes.
  llvm::SmallSetVector<mlir::Value, 4> leaves;
  /// The leaves that a gather or window reads, which must be whole in memory beforehand.
  llvm::SmallSetVector<mlir::Value, 1> indexed;
};

/// Divides an entry's fusible ops in two. An *anchor* is computed once, in one kernel. Any other is
/// computed again in each kernel that needs it, and never reaches memory.
class Anchors {
public:
  explicit Anchors(EntryOp entry);

  bool contains(mlir::Operation *op) const { return anchors.contains(op); }
  Recipe getRecipe(mlir::Operation *op) const;

private:
  void collect(mlir::Operation *op, Recipe &recipe) const;
  bool deservesAnchor(mlir::Operation *op) const;

  llvm::DenseSet<mlir::Operation *> anchors;
};

} // namespace eve
