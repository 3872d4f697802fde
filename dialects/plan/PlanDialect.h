// The plan dialect's attributes and types.
#pragma once

#include "dialects/eve/Axes.h"

#include "dialects/plan/PlanDialect.h.inc"
#include "dialects/plan/PlanEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/plan/PlanAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/plan/PlanTypes.h.inc"

namespace eve::plan {

/// The axes that take room in memory: those longer than 1.
Axes spread(AxesRef axes);

} // namespace eve::plan
