#pragma once

#include "compiler/sharding/partition/RankBuilder.h"

namespace eve::sharding {

/// Of the rows that come to a rank's experts. It has room for all that the ranks could send.
inline constexpr llvm::StringLiteral kArrivalAxis = "%arrival";

/// Builds the ops that take one route's rows to their experts and back, and that tell a rank about
/// the rows that came.
class Exchange {
public:
  /// Gathers every rank's routing, at the builder's insertion point.
  Exchange(RankBuilder &builder, RouteOp route);

  /// Takes the place of the route's `row` among the experts.
  AxisAttr getArrival() const { return arrival; }
  /// One more than the last row of each of this rank's experts.
  mlir::Value getEnds() const { return ends; }
  /// Which of this rank's experts each row came to.
  mlir::Value findExperts() const;
  /// The same tensor for each row that came.
  mlir::Value repeat(mlir::Value tensor) const;

  mlir::Value send(mlir::Value rows, int64_t visit) const;
  mlir::Value sendBack(mlir::Value rows) const;

private:
  RankBuilder &b;
  AxisAttr row, arrival;
  mlir::Value allEnds, ends, extent;
};

} // namespace eve::sharding
