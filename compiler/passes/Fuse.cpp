#include "compiler/analysis/Anchors.h"
#include "compiler/analysis/FusionGroups.h"
#include "compiler/passes/Passes.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_FUSEPASS
#include "compiler/passes/Passes.h.inc"

static FusionOp createFusion(const FusionGroup &group, ValueRange outputs) {
  OpBuilder builder(group.place);
  Location loc = outputs.back().getLoc();
  auto inputs = llvm::filter_to_vector(group.inputs, [&](Value input) {
    return input != group.bound.extent || llvm::any_of(group.ops, [&](Operation *op) {
             return llvm::is_contained(op->getOperands(), input);
           });
  });
  auto fusion =
      FusionOp::create(builder, loc, outputs.getTypes(), inputs, group.bound.extent, group.rows);
  setLayouts(fusion, SmallVector<Type>(llvm::map_range(outputs, getLayout)));

  Block *body = builder.createBlock(&fusion.getBodyRegion());
  IRMapping inside;
  for (Value input : inputs)
    inside.map(input, body->addArgument(input.getType(), input.getLoc()));
  for (Operation *op : group.ops)
    builder.clone(*op, inside);
  YieldOp::create(builder, loc,
                  llvm::map_to_vector(outputs, [&](Value value) { return inside.lookup(value); }));
  return fusion;
}

static void explain(const FusionGroup &group, FusionOp fusion, EntryOp entry) {
  auto options = remark::RemarkOpts::name("kernel").category("fuse").function(entry.getSymName());
  remark::passed(fusion.getLoc(), options)
      << remark::metric("ops", llvm::count_if(group.ops, getCost));
  if (group.miss)
    remark::missed(fusion.getLoc(), options)
        << remark::detail::Remark::Arg("relative", LocationAttr(group.miss->relative))
        << remark::reason("{0}", group.miss->reason);
}

/// Kernels have moved past ops that cost nothing. This puts those back between their operands and
/// their users.
static void restoreOrder(Block &block) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(block));
  for (Operation *op : llvm::reverse(ops))
    if (isa<LoadOp, ConstantOp>(op) && op != &block.front())
      op->moveBefore(&block.front());
  for (Operation *op : ops) {
    if (isView(op))
      op->moveAfter(op->getOperand(0).getDefiningOp());
    else if (isa<StoreOp>(op))
      op->moveBefore(&block, block.end());
  }
}

static void fuse(EntryOp entry, const Bounds &bounds) {
  std::vector<FusionGroup> groups = findFusionGroups(entry, bounds);
  DenseSet<Value> inMemory;
  for (const FusionGroup &group : groups)
    inMemory.insert_range(group.inputs);
  for (Operation &op : *entry.getBody())
    if (!isFusible(&op))
      inMemory.insert_range(op.getOperands());

  SmallVector<std::pair<Value, Value>> replacements;
  for (const FusionGroup &group : groups) {
    SmallVector<Value> outputs;
    for (Operation *anchor : group.anchors)
      if (inMemory.contains(anchor->getResult(0)))
        outputs.push_back(anchor->getResult(0));
    if (outputs.empty())
      continue;
    FusionOp fusion = createFusion(group, outputs);
    explain(group, fusion, entry);
    for (auto [output, result] : llvm::zip_equal(outputs, fusion.getResults()))
      replacements.emplace_back(output, result);
  }
  for (auto [output, result] : replacements)
    output.replaceAllUsesWith(result);

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*entry.getBody())))
    if (isFusible(&op) || (isa<ConstantOp>(op) && op.use_empty()))
      op.erase();
  restoreOrder(*entry.getBody());
}

namespace {

struct FusePass : impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    for (EntryOp entry : getOperation().getOps<EntryOp>()) {
      std::optional<Bounds> bounds = Bounds::find(entry);
      if (!bounds || failed(requireLayouts(entry)))
        return signalPassFailure();
      fuse(entry, *bounds);
    }
  }
};

} // namespace
} // namespace eve
