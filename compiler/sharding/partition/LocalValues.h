#pragma once

#include "compiler/sharding/partition/Ways.h"

namespace eve::sharding {

/// What one rank has of each value of the one-device entry. A value is resharded when an op first
/// needs that, and only once.
class LocalValues {
public:
  /// `sequence` may be null. Splitting it is the compiler's choice, and not the model's.
  LocalValues(RankBuilder &builder, int64_t ranks, AxisAttr sequence)
      : builder(builder), ranks(ranks), sequence(sequence) {}

  /// How it lay when it was computed.
  Sharding getSharding(mlir::Value value) const { return versions.at(value).front().first; }
  void define(mlir::Value value, Sharding sharding, mlir::Value local);
  mlir::Value get(mlir::Value value, Sharding sharding) { return get(value, sharding, 0); }

  /// Of getting the operands that `way` needs.
  Cost getCost(mlir::Operation *op, const Way &way) const { return getCost(op, way, 0); }
  /// Of resharding a tensor like `value`, whatever is known of it already.
  Cost getTraffic(mlir::Value value, Sharding from, Sharding to) const;

  /// Builds the op at the builder's insertion point, and defines its results.
  void run(mlir::Operation *op, const Way &way) { run(op, way, 0); }

private:
  using Version = std::pair<Sharding, mlir::Value>;

  mlir::Value find(mlir::Value value, Sharding sharding) const;
  Version findCheapestSource(mlir::Value value, Sharding to) const;
  std::optional<Way> findRerun(mlir::Value value, Sharding to, int depth) const;
  Cost getCost(mlir::Operation *op, const Way &way, int depth) const;
  mlir::Value get(mlir::Value value, Sharding sharding, int depth);
  void run(mlir::Operation *op, const Way &way, int depth);

  RankBuilder &builder;
  int64_t ranks;
  AxisAttr sequence;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Version, 2>> versions;
};

} // namespace eve::sharding
