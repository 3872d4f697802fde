// Which values depend on the tokens, and how ops let one position see another.
#pragma once

#include "dialects/eve/EveOps.h"

namespace eve::sequence {

/// The positions that an op's result at one position depends on.
enum class Reach : uint8_t {
  Own,
  /// Its own and earlier ones: causal attention, a scan, or a window that looks back.
  Earlier,
  Later,
  /// Any, though a mask may well keep it causal.
  Unknown,
};

class Causality {
public:
  /// `sources` name the variables that hold something for each token.
  Causality(EntryOp entry, AxisAttr pos, llvm::ArrayRef<llvm::StringRef> sources);

  /// Any other value is a *table*, such as a weight or the angles of rotary positions.
  bool dependsOnTokens(mlir::Value value) const { return dependent.contains(value); }
  bool dependsOnTokens(mlir::Operation *op) const;
  bool hasPositions(mlir::Value value) const { return hasAll(axesOf(value), pos); }

  /// Whether `op` takes a table's elements by their position.
  bool looksUp(mlir::Operation *op) const;
  Reach getReach(mlir::Operation *op) const;

  const AxisAttr pos;

private:
  llvm::DenseSet<mlir::Value> dependent;
};

} // namespace eve::sequence
