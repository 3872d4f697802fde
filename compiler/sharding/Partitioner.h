#pragma once

#include "dialects/eve/EveOps.h"

namespace eve::sharding {

/// Rewrites an entry for the `ranks` of `group`, which all have the same inputs, after
/// `VariableOp::split` has split variables over it. Partial sums are scattered along `sequence`, if
/// that is not null. Outside the update, a gradient that is not split is a partial sum.
void splitEntry(EntryOp entry, Group group, int64_t ranks, AxisAttr sequence = {});

} // namespace eve::sharding
