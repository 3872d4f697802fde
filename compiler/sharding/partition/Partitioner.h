#pragma once

#include "dialects/eve/EveOps.h"

namespace eve::sharding {

/// Reports a module that is already split over `group`, or has an op with no sharding rule.
mlir::LogicalResult requireSplittable(mlir::ModuleOp module, Group group);

/// The variable that holds the rank's position in `group`.
VariableOp getOrDeclareRank(mlir::SymbolTable &symbols, Group group);

/// Rewrites an entry for the `ranks` of `group`, which all have the same inputs, after
/// `VariableOp::split` has split variables over it. Partial sums are scattered along `sequence`, if
/// that is not null. Outside the update, a gradient that is not split is a partial sum.
void splitEntry(EntryOp entry, Group group, int64_t ranks, AxisAttr sequence = {});

} // namespace eve::sharding
