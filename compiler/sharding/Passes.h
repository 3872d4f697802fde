#pragma once

#include "dialects/plan/PlanDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace eve::sharding {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/sharding/Passes.h.inc"

} // namespace eve::sharding
