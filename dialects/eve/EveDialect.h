// The eve dialect's attributes and types.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "dialects/eve/EveDialect.h.inc"
#include "dialects/eve/EveEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/eve/EveAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/eve/EveTypes.h.inc"

namespace eve {

/// Attributes of a module that tell the runtime about the model.
namespace module_attr {
inline constexpr llvm::StringLiteral kName = "eve.name";               // string
inline constexpr llvm::StringLiteral kDescription = "eve.description"; // string
inline constexpr llvm::StringLiteral kConsts = "eve.consts";           // [[name, value], ...]
inline constexpr llvm::StringLiteral kVocabSize = "eve.vocab_size";    // integer
/// A dictionary with the fields of `Rows` in runtime/program/program.proto.
inline constexpr llvm::StringLiteral kRows = "eve.rows";
/// A string that says what keeps the model from generating with caches, and where.
inline constexpr llvm::StringLiteral kObstacle = "eve.generation_obstacle";
} // namespace module_attr

/// Whether a tensor's elements may have this type.
bool isElementType(mlir::Type type);

/// The text form of an axis, `embd=384`.
mlir::ParseResult parseAxis(mlir::AsmParser &parser, AxisAttr &axis);
void printAxis(mlir::AsmPrinter &printer, AxisAttr axis);

/// The text form of a list of axes, `[pos=8, embd=384]`.
mlir::ParseResult parseAxisList(mlir::AsmParser &parser, llvm::SmallVectorImpl<AxisAttr> &axes,
                                bool optional = false);
void printAxisList(mlir::AsmPrinter &printer, llvm::ArrayRef<AxisAttr> axes);

} // namespace eve
