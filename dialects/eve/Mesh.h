// The mesh that a module is compiled for, and the axes that splitting leaves on each rank.
#pragma once

#include "dialects/eve/Axes.h"

#include "mlir/IR/BuiltinOps.h"

namespace eve {

/// The number of ranks along `tp` or `ep`: 1 until a pass has split the module over it.
int64_t getMeshSize(mlir::ModuleOp module, Group group);
void setMeshSize(mlir::ModuleOp module, Group group, int64_t ranks);

/// What each of `ranks` holds of `whole`, such as `"vocab/tp"=129` of `vocab=257`. Rank r's part
/// starts at r times its size, and positions past the end of `whole` are padding.
AxisAttr getLocalAxis(AxisAttr whole, Group group, int64_t ranks);

/// The name of the axis that `axis` is a part of, or else its own.
llvm::StringRef getWholeName(AxisAttr axis);

} // namespace eve
