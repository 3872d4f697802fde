// A derivative's location is that of its forward op, marked. Passes hand locations on, so even a
// finished plan tells its backward kernels from its forward ones.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace eve {

using BackwardLoc = mlir::FusedLocWith<mlir::StringAttr>;

inline mlir::Location markBackward(mlir::Location forward) {
  mlir::MLIRContext *context = forward.getContext();
  return mlir::FusedLoc::get(context, {forward}, mlir::StringAttr::get(context, "backward"));
}

inline bool isBackward(mlir::Location loc) { return mlir::isa<BackwardLoc>(loc); }

} // namespace eve
