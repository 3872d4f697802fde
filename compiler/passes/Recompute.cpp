#include "compiler/analysis/Backward.h"
#include "compiler/analysis/Layouts.h"
#include "compiler/analysis/Recomputation.h"
#include "compiler/passes/Passes.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_RECOMPUTEPASS
#include "compiler/passes/Passes.h.inc"

namespace {

/// Runs the chosen ops again, each just before the first op of the backward pass that needs it.
class Rerunner {
public:
  Rerunner(const ForwardPass &forward, DenseSet<Operation *> chosen)
      : forward(forward), chosen(std::move(chosen)) {}

  void run() {
    for (Operation *user = forward.getEnd(); user; user = user->getNextNode()) {
      OpBuilder builder(user);
      for (Operation *op : takeNeeded(user))
        builder.clone(*op, copies)->setLoc(markRecomputed(op->getLoc()));
      for (OpOperand &operand : user->getOpOperands())
        operand.set(copies.lookupOrDefault(operand.get()));
    }
    for (Operation *op : llvm::reverse(forward.getOps()))
      if (chosen.contains(op) && op->use_empty())
        op->erase();
  }

private:
  /// The chosen ops that `user` depends on and that have no copy yet, in their order.
  SmallVector<Operation *> takeNeeded(Operation *user) {
    SmallVector<Operation *> needed{user};
    for (size_t next = 0; next < needed.size(); ++next)
      for (Value operand : needed[next]->getOperands())
        if (!isSaved(operand) && taken.insert(operand.getDefiningOp()).second)
          needed.push_back(operand.getDefiningOp());
    needed.erase(needed.begin());
    llvm::sort(needed, [&](Operation *a, Operation *b) {
      return forward.getPosition(a) < forward.getPosition(b);
    });
    return needed;
  }

  bool isSaved(Value tensor) const { return !chosen.contains(getViewed(tensor).getDefiningOp()); }

  const ForwardPass &forward;
  DenseSet<Operation *> chosen, taken;
  IRMapping copies;
};

struct RecomputePass : impl::RecomputePassBase<RecomputePass> {
  using Base::Base;

  void runOnOperation() override {
    if (price < 0 || price > Prices::kHighest) {
      getOperation().emitError("the price of a byte must be from 0 to ") << Prices::kHighest;
      return signalPassFailure();
    }
    SymbolTable variables(getOperation());
    for (EntryOp entry : getOperation().getOps<EntryOp>()) {
      ForwardPass forward(entry, variables);
      Rerunner(forward, chooseRecomputed(forward, {price, dearerLayers})).run();
    }
  }
};

} // namespace
} // namespace eve
