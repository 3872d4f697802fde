// The sharding rules: the ways in which an op can run on many ranks with no communication.
#pragma once

#include "compiler/sharding/partition/RankBuilder.h"
#include "compiler/sharding/partition/Sharding.h"

namespace eve::sharding {

struct Way {
  /// Whether the op runs whole, on each rank's part of an axis, or on the terms of a sum.
  Sharding on;
  llvm::SmallVector<Sharding> operands, results;
};

Way getWholeWay(mlir::Operation *op);

/// Empty if the op needs `axis` whole, or has nothing to do with it.
std::optional<Way> findSplitWay(mlir::Operation *op, AxisAttr axis, int64_t ranks);

/// Empty unless the op is linear in `term`.
std::optional<Way> findPartialWay(mlir::OpOperand &term);

/// Builds one rank's part of `op`, on `operands` that lie as `way` asks, and gives its results.
llvm::SmallVector<mlir::Value> buildLocally(RankBuilder &builder, mlir::Operation *op,
                                            const Way &way, mlir::ValueRange operands);

} // namespace eve::sharding
