// The derivative of a scan follows from those of the ops in its body.
#include "compiler/passes/Derivatives.h"
#include "dialects/eve/Scan.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace eve {
namespace {

/// A region of an `eve.scan_grad`, which begins with a copy of the forward step.
class Step {
public:
  /// The arguments are `carried`, those of the forward step, and `extra`.
  Step(ScanOp op, TypeRange carried, TypeRange extra) : b(op.getLoc(), op.getContext()) {
    Block *block = b.createBlock(&region);
    auto addArguments = [&](TypeRange types) {
      return llvm::map_to_vector(
          types, [&](Type type) -> Value { return block->addArgument(type, op.getLoc()); });
    };
    carriedArguments = addArguments(carried);
    forwardArguments = addArguments(op.getBodyRegion().getArgumentTypes());
    extraArguments = addArguments(extra);
    IRMapping copies;
    copies.map(op.getBodyRegion().getArguments(), forwardArguments);
    for (Operation &inner : op.getBody()->without_terminator())
      forwardOps.push_back(b.clone(inner, copies));
    for (Value value : getYielded(op.getBodyRegion()))
      forwardResults.push_back(copies.lookup(value));
  }

  /// Marks the values that change with those in `active`.
  void spreadActivity() {
    auto isActive = [&](Value value) { return active.contains(value); };
    for (Operation *op : forwardOps)
      if (!blocksGradients(op) && llvm::any_of(op->getOperands(), isActive))
        for (Value result : op->getResults())
          if (elementOf(result).isF32())
            active.insert(result);
  }

  void accumulate(Value value, Value gradient) {
    if (!active.contains(value))
      return;
    Value &total = gradients[value];
    total = total ? b.add(total, gradient) : gradient;
  }

  void sweepBack() {
    for (Operation *op : llvm::reverse(forwardOps)) {
      auto ofResults =
          llvm::map_to_vector(op->getResults(), [&](Value v) { return gradients.lookup(v); });
      if (llvm::all_of(ofResults, [](Value gradient) { return !gradient; }))
        continue;
      b.setLoc(op->getLoc());
      [[maybe_unused]] LogicalResult known = differentiate(
          b, op, ofResults, [&](Value operand) { return active.contains(operand); },
          [&](Value operand, Value gradient) { accumulate(operand, gradient); });
      assert(succeeded(known) && "all that a scan can hold has a derivative");
    }
  }

  Value getGradient(Value value) {
    Value gradient = gradients.lookup(value);
    return gradient ? gradient : b.zeros(axesOf(value));
  }

  Region region;
  TensorBuilder b;
  SmallVector<Value> carriedArguments, forwardArguments, extraArguments, forwardResults;
  DenseSet<Value> active;

private:
  SmallVector<Operation *> forwardOps;
  DenseMap<Value, Value> gradients;
};

} // namespace

/// Makes all users see a copy of `op` that saves its states.
static ValueRange saveStates(ScanOp op) {
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(op);
  Region body;
  IRMapping copies;
  op.getBodyRegion().cloneInto(&body, copies);
  auto saving = ScanOp::create(builder, op.getLoc(), op.getStates(), op.getInputs(), op.getAxis(),
                               static_cast<int64_t>(op.getInterval()), /*saves=*/true, body);
  op->replaceAllUsesWith(saving.getResults().take_front(op.getNumResults()));
  return getSavedStates(saving);
}

SmallVector<Value> differentiateScan(TensorBuilder &b, ScanOp op, ArrayRef<Value> resultGradients,
                                     function_ref<bool(Value)> isWanted) {
  // The gradient of an input that all steps share is a sum, which is carried like a state's.
  size_t states = op.getStates().size();
  SmallVector<unsigned> carried, sequences;
  for (auto [number, operand] : llvm::enumerate(op.getOperands()))
    if (number < states || isWanted(operand))
      (isSequence(op, operand) ? sequences : carried).push_back(number);

  SmallVector<Type> carriedTypes, extraTypes;
  SmallVector<Value> starts, inputs = op.getInputs();
  for (unsigned number : carried) {
    Value argument = op.getBodyRegion().getArgument(number);
    Value given = number < states ? resultGradients[number] : Value();
    carriedTypes.push_back(argument.getType());
    starts.push_back(given ? given : b.zeros(unite(getMappedAxes(op), axesOf(argument))));
  }
  SmallVector<unsigned> usedOutputs;
  for (OpResult output : getOutputs(op)) {
    if (unsigned number = output.getResultNumber(); resultGradients[number]) {
      usedOutputs.push_back(number);
      extraTypes.push_back(getYielded(op.getBodyRegion())[number].getType());
      inputs.push_back(resultGradients[number]);
    }
  }

  Step replay(op, carriedTypes, extraTypes), step(op, carriedTypes, extraTypes);
  YieldOp::create(replay.b, ArrayRef(replay.forwardResults).take_front(states));

  auto differentiated = llvm::to_vector(llvm::concat<unsigned>(carried, sequences));
  for (unsigned number : differentiated)
    step.active.insert(step.forwardArguments[number]);
  step.spreadActivity();
  for (auto [number, gradient] : llvm::zip_equal(carried, step.carriedArguments))
    step.accumulate((number < states ? step.forwardResults : step.forwardArguments)[number],
                    gradient);
  for (auto [number, gradient] : llvm::zip_equal(usedOutputs, step.extraArguments))
    step.accumulate(step.forwardResults[number], gradient);
  step.sweepBack();
  SmallVector<Value> yielded;
  for (unsigned number : differentiated)
    yielded.push_back(step.getGradient(step.forwardArguments[number]));
  YieldOp::create(step.b, yielded);

  auto derivative =
      ScanGradOp::create(b, starts, saveStates(op), inputs, op.getAxis(),
                         static_cast<int64_t>(op.getInterval()), step.region, replay.region);
  SmallVector<Value> gradients(op.getNumOperands());
  for (auto [number, result] : llvm::zip_equal(differentiated, derivative.getResults()))
    gradients[number] = result;
  return gradients;
}

} // namespace eve
