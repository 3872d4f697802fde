#include "compiler/analysis/Backward.h"
#include "compiler/passes/Derivatives.h"
#include "compiler/passes/Passes.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_AUTODIFFPASS
#include "compiler/passes/Passes.h.inc"

namespace {

/// One sweep through an entry, from its last `eve.backward` up.
class ReverseSweep {
public:
  ReverseSweep(EntryOp entry, const SymbolTable &variables, BackwardOp last)
      : entry(entry), variables(variables), last(last), builder(last.getLoc(), last) {}

  LogicalResult run() {
    findActiveValues();
    for (Operation *op = last; op; op = op == last ? lastForwardOp : op->getPrevNode()) {
      builder.setLoc(markBackward(op->getLoc()));
      if (failed(visit(op)))
        return failure();
    }
    return storeGradients();
  }

private:
  /// The variable that holds the gradient of `value`, if that is a trained parameter.
  VariableOp getGradientVariable(Value value) const {
    auto load = value.getDefiningOp<LoadOp>();
    if (!load)
      return {};
    auto name = variables.lookup<VariableOp>(load.getVariableAttr().getAttr()).getGradientAttr();
    return name ? variables.lookup<VariableOp>(name.getAttr()) : VariableOp();
  }

  void findActiveValues() {
    for (Operation &op : *entry.getBody()) {
      bool passesGradients = !blocksGradients(&op) && llvm::any_of(op.getOperands(), [&](Value v) {
        return active.contains(v);
      });
      for (Value result : op.getResults())
        if (elementOf(result).isF32() && (passesGradients || getGradientVariable(result)))
          active.insert(result);
    }
  }

  LogicalResult visit(Operation *op) {
    if (auto backward = dyn_cast<BackwardOp>(op)) {
      if (active.contains(backward.getObjective()))
        accumulate(backward.getObjective(), builder.real(1));
      return success();
    }
    SmallVector<Value> ofResults;
    for (Value result : op->getResults())
      ofResults.push_back(gradients.lookup(result));
    if (llvm::all_of(ofResults, [](Value gradient) { return !gradient; }))
      return success();
    return differentiate(
        builder, op, ofResults, [&](Value operand) { return active.contains(operand); },
        [&](Value operand, Value gradient) { accumulate(operand, gradient); });
  }

  void accumulate(Value value, Value gradient) {
    assert(value.getType() == gradient.getType());
    VariableOp variable = getGradientVariable(value);
    Value &total = variable ? totals[variable] : gradients[value];
    if (variable && !total) {
      // Ahead of the op that will take it as an addend.
      OpBuilder ahead(gradient.getDefiningOp());
      total = LoadOp::create(ahead, builder.getLoc(), variable);
    }
    total = total ? builder.add(total, gradient) : gradient;
  }

  LogicalResult storeGradients() {
    for (StoreOp store : entry.getOps<StoreOp>())
      if (totals.contains(variables.lookup<VariableOp>(store.getVariableAttr().getAttr())))
        return store.emitOpError("sets ")
               << store.getVariableAttr() << ", to which the entry's 'eve.backward' also adds";
    for (auto [variable, total] : totals) {
      builder.setInsertionPointAfterValue(total);
      StoreOp::create(builder, total.getLoc(), total, variable.getSymName());
    }
    return success();
  }

  EntryOp entry;
  const SymbolTable &variables;
  Operation *last;
  /// New ops go between this and `last`.
  Operation *lastForwardOp = last->getPrevNode();
  TensorBuilder builder;
  /// The values that change with a trained parameter.
  DenseSet<Value> active;
  DenseMap<Value, Value> gradients;
  /// What each gradient variable will be set to. All loads of a parameter add to one total.
  llvm::MapVector<VariableOp, Value> totals;
};

struct AutodiffPass : impl::AutodiffPassBase<AutodiffPass> {
  void runOnOperation() override {
    SymbolTable variables(getOperation());
    for (EntryOp entry : getOperation().getOps<EntryOp>()) {
      SmallVector<BackwardOp> marks(entry.getOps<BackwardOp>());
      if (!marks.empty() && failed(ReverseSweep(entry, variables, marks.back()).run()))
        return signalPassFailure();
      for (BackwardOp mark : marks)
        mark.erase();
    }
  }
};

} // namespace
} // namespace eve
