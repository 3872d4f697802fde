// A derivative's location is that of its forward op, marked. Passes hand locations on, so even a
// finished plan tells its backward kernels from its forward ones.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace eve {

using BackwardLoc = mlir::FusedLocWith<mlir::StringAttr>;

inline mlir::Location mark(mlir::Location forward, llvm::StringRef label) {
  mlir::MLIRContext *context = forward.getContext();
  return mlir::FusedLoc::get(context, {forward}, mlir::StringAttr::get(context, label));
}

inline mlir::Location markBackward(mlir::Location forward) { return mark(forward, "backward"); }
/// A forward op's copy in the backward pass.
inline mlir::Location markRecomputed(mlir::Location forward) { return mark(forward, "recomputed"); }

inline bool isBackward(mlir::Location loc) { return mlir::isa<BackwardLoc>(loc); }
inline bool isRecomputed(mlir::Location loc) {
  return isBackward(loc) && mlir::cast<BackwardLoc>(loc).getMetadata() == "recomputed";
}

} // namespace eve
