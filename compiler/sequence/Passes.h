#pragma once

#include "dialects/eve/EveDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace eve::sequence {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/sequence/Passes.h.inc"

} // namespace eve::sequence
