#pragma once

#include "dialects/eve/EveOps.h"

namespace eve {

/// The first index in a member's path, as a part of it. Empty if there is none.
llvm::StringRef findLayerIndex(llvm::StringRef path);

/// The part of a differentiated entry that ends where its first derivative stands, and the layers
/// that it goes through. A *layer* is an element of a list of members, such as `model.layers.3`.
class ForwardPass {
public:
  ForwardPass(EntryOp entry, const mlir::SymbolTable &variables);

  /// In order. Those that only make something of weights and options are left out, and so are all
  /// of an entry that has no derivatives.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  bool contains(mlir::Operation *op) const { return positions.contains(op); }
  size_t getPosition(mlir::Operation *op) const { return positions.at(op); }
  /// Null if there is no derivative.
  mlir::Operation *getEnd() const { return end; }

  /// Layers are numbered from 0, as they are first entered.
  std::optional<int64_t> getLayer(mlir::Operation *op) const;
  int64_t countLayers() const { return static_cast<int64_t>(layers.size()); }

private:
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
  mlir::Operation *end = nullptr;
  llvm::DenseMap<llvm::StringRef, int64_t> layers;
};

} // namespace eve
