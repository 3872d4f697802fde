#pragma once

#include "dialects/eve/EveOps.h"

namespace eve {

/// An axis, and the scalar that says how many of its positions exist.
struct Bound {
  AxisAttr axis;
  mlir::Value extent;

  explicit operator bool() const { return extent != nullptr; }
  bool operator==(const Bound &) const = default;
};

/// The bound that the op itself gives to those of its results that have the axis.
Bound getOwnBound(mlir::Operation *op);

/// Follows bounds through an entry, from operands to results.
class Bounds {
public:
  /// Reports an op that has two bounds, or whose kernel would need positions that do not exist.
  static mlir::FailureOr<Bounds> find(EntryOp entry);

  Bound lookup(mlir::Value tensor) const { return bounds.lookup(tensor); }

private:
  llvm::DenseMap<mlir::Value, Bound> bounds;
};

} // namespace eve
