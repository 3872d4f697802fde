#pragma once

#include "dialects/eve/Axes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/eve/EveInterfaces.h.inc"

namespace eve {
class EntryOp;
class FusionOp;
class ScanGradOp;
class ScanOp;
class VariableOp;
class YieldOp;
} // namespace eve

#define GET_OP_CLASSES
#include "dialects/eve/EveOps.h.inc"

namespace eve {

/// A scalar constant of any element type.
mlir::Value createConstant(mlir::OpBuilder &builder, mlir::Location loc, mlir::Type element,
                           double value);

/// Repeats `tensor` along those of `axes` that it lacks.
mlir::Value broadcastTo(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value tensor,
                        AxesRef axes);

/// A copy of `op` on other operands, which may have other mapped axes. Its result types follow.
mlir::Operation *cloneWithOperands(mlir::OpBuilder &builder, mlir::Operation *op,
                                   mlir::ValueRange operands);

/// The same for operands in which one axis, `piece`, stands for `replaced`. The op may sum those.
mlir::Operation *cloneWithOperands(mlir::OpBuilder &builder, mlir::Operation *op,
                                   mlir::ValueRange operands, AxesRef replaced, AxisAttr piece);

/// The number that every element of `tensor` is known to be.
std::optional<double> getSplatValue(mlir::Value tensor);

} // namespace eve
