// Which of the forward pass's values the backward pass saves, and which it computes again.
#pragma once

#include "compiler/analysis/ForwardPass.h"

namespace eve {

/// The most additions that are spent to save a byte.
struct Prices {
  /// Pays for activations, norms and gathers, but not for a dot of any usual depth.
  static constexpr int64_t kLow = 16;
  /// Pays for anything.
  static constexpr int64_t kHighest = 1 << 20;

  /// Outside the layers it is never above `kLow`: the peak is where the last of them ends.
  int64_t usual = kLow;
  /// Twice `usual` is paid in so many of the first layers.
  int64_t dearerLayers = 0;
};

/// The ops to run again, for which the bytes saved, at their price, and the work done twice add up
/// to the least. None of them takes a decision or adds up many terms, and none needs an op of
/// another layer to run again, so that a layer's values come back only when its turn has come.
llvm::DenseSet<mlir::Operation *> chooseRecomputed(const ForwardPass &forward, Prices prices);

} // namespace eve
