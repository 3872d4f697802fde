#include "compiler/sharding/Passes.h"
#include "compiler/sharding/partition/Partitioner.h"
#include "dialects/eve/Mesh.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve::sharding {

#define GEN_PASS_DEF_PARTITIONPASS
#include "compiler/sharding/Passes.h.inc"

/// The size of `axis` with its padding, relative to its own.
static double getGrowth(AxisAttr axis, int64_t ranks) {
  return static_cast<double>(llvm::alignTo(axis.getSize(), ranks)) /
         static_cast<double>(axis.getSize());
}

/// The first factor that needs the least padding.
static AxisAttr chooseFactor(ShardOp shard, int64_t ranks) {
  constexpr double kNotableGrowth = 1.1;
  AxisAttr axis = *llvm::min_element(shard.getFactors(), [&](AxisAttr a, AxisAttr b) {
    return getGrowth(a, ranks) < getGrowth(b, ranks);
  });
  if (getGrowth(axis, ranks) > kNotableGrowth)
    emitWarning(shard.getLoc()) << "tp=" << ranks << " does not divide "
                                << describe(shard.getFactors()) << ", so '" << axis.getName()
                                << "' is padded to " << llvm::alignTo(axis.getSize(), ranks)
                                << " and some ranks do idle work";
  return axis;
}

/// Splits each variable along the first of `axes` that it has, and says whether any had one.
static bool splitVariables(ModuleOp module, AxesRef axes, int64_t ranks) {
  bool splitsAny = false;
  for (VariableOp variable : module.getOps<VariableOp>()) {
    Axes shared = intersect(axes, variable.getOrder());
    // The runtime writes inputs and reads outputs whole.
    if (shared.empty() || variable.getRole() == Role::Input || variable.getRole() == Role::Output)
      continue;
    variable.split(shared.front(), Group::Tp, ranks);
    splitsAny = true;
  }
  return splitsAny;
}

/// The positions of a batch's rows, if each rank can have some.
static AxisAttr findSequence(EntryOp entry, int64_t ranks) {
  ModuleOp module = entry.getParentOp();
  auto tokens = module.lookupSymbol<VariableOp>(StringRef(abi::variable::kTokens));
  if (!tokens || tokens.getOrder().empty())
    return {};
  AxisAttr pos = tokens.getOrder().back();
  // A copy for short rows takes only the first positions.
  for (WindowOp window : entry.getOps<WindowOp>())
    if (auto load = window.getInput().getDefiningOp<LoadOp>();
        load && load.getVariable() == tokens.getSymName() && window.getFrom() == pos)
      pos = window.getTo();
  return pos.getSize() < ranks ? AxisAttr() : pos;
}

namespace {

struct PartitionPass : impl::PartitionPassBase<PartitionPass> {
  using Base::Base;

  void runOnOperation() override {
    if (ranks > 1 && failed(partition(getOperation())))
      signalPassFailure();
  }

  LogicalResult partition(ModuleOp module) {
    if (failed(requireSplittable(module, Group::Tp)))
      return failure();
    Axes axes;
    for (ShardOp shard : module.getOps<ShardOp>())
      if (shard.getGroup() == Group::Tp)
        axes.push_back(chooseFactor(shard, ranks));
    if (!splitVariables(module, axes, ranks))
      return emitError(module.getLoc())
             << "--mesh tp=" << ranks.getValue() << " has no parameter to split; name some of "
             << "their axes in a line such as 'shard head, ffn, vocab over tp'";
    setMeshSize(module, Group::Tp, ranks);
    for (EntryOp entry : module.getOps<EntryOp>())
      splitEntry(entry, Group::Tp, ranks, findSequence(entry, ranks));
    return success();
  }
};

} // namespace
} // namespace eve::sharding
