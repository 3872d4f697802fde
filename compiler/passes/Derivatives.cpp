#include "compiler/passes/Derivatives.h"

#include "dialects/eve/Precision.h"

#include <limits>
#include <numbers>

using namespace mlir;

namespace eve {

bool blocksGradients(Operation *op) {
  auto map = dyn_cast<MapOp>(op);
  return map && llvm::is_contained({Function::StopGradient, Function::Floor}, map.getFunction());
}

/// As in PyTorch, x^0 has the slope 0 even at x = 0.
static Value slopeOfBase(TensorBuilder &b, Value base, Value exponent) {
  if (std::optional<double> known = getSplatValue(exponent))
    return *known == 0 ? b.real(0)
                       : b.mul(exponent, b.map(Function::Pow, base, b.real(*known - 1)));
  Value slope = b.mul(exponent, b.map(Function::Pow, base, b.sub(exponent, b.real(1))));
  return b.select(b.map(Function::Eq, exponent, b.real(0)), b.real(0), slope);
}

/// As in PyTorch, 0^y has the slope 0 for y >= 0.
static Value slopeOfExponent(TensorBuilder &b, Value base, Value exponent, Value power) {
  Value zero = b.real(0);
  Value isZero = b.map(Function::Eq, base, zero);
  Value isFlat = b.map(Function::And, isZero, b.map(Function::Le, zero, exponent));
  return b.select(isFlat, zero, b.mul(power, b.map(Function::Log, base)));
}

/// The gradient of input `index`, which may still have the axes that the input was repeated along.
static Value chainRule(TensorBuilder &b, MapOp op, unsigned index, Value g) {
  Value x = op.getInputs()[index], y = op.getResult();
  auto other = [&] { return op.getInputs()[1 - index]; };
  switch (op.getFunction()) {
  case Function::Copy:
  case Function::RoundBF16:
  case Function::RoundF16:
  case Function::Add:
    return g;
  case Function::Neg:
    return b.neg(g);
  case Function::Abs: {
    Value zero = b.real(0);
    Value unlessPositive = b.select(b.map(Function::Lt, x, zero), b.neg(g), zero);
    return b.select(b.map(Function::Lt, zero, x), g, unlessPositive);
  }
  case Function::Exp:
    return b.mul(g, y);
  case Function::Log:
    return b.div(g, x);
  case Function::Sqrt:
    return b.div(g, b.add(y, y));
  case Function::Rsqrt:
    return b.mul(b.mul(b.mul(b.mul(g, b.real(-0.5)), y), y), y);
  case Function::Sin:
    return b.mul(g, b.map(Function::Cos, x));
  case Function::Cos:
    return b.neg(b.mul(g, b.map(Function::Sin, x)));
  case Function::Tanh: {
    Value square = b.mul(y, y);
    return b.mul(g, b.sub(b.real(1), square));
  }
  case Function::Erf: {
    Value bell = b.map(Function::Exp, b.neg(b.mul(x, x)));
    return b.mul(g, b.mul(bell, b.real(2 * std::numbers::inv_sqrtpi)));
  }
  case Function::Sigmoid:
    return b.mul(g, b.mul(y, b.sub(b.real(1), y)));
  case Function::Softplus:
    return b.mul(g, b.map(Function::Sigmoid, x));
  case Function::Sub:
    return index == 0 ? g : b.neg(b.sumTo(g, axesOf(x)));
  case Function::Mul:
    return b.mul(g, other());
  case Function::Div:
    return index == 0 ? b.div(g, other()) : b.neg(b.div(b.sumTo(b.mul(g, y), axesOf(x)), x));
  case Function::Pow:
    return b.mul(g, index == 0 ? slopeOfBase(b, x, other()) : slopeOfExponent(b, other(), x, y));
  case Function::Max:
  case Function::Min: {
    // Equal inputs get half each.
    Value loses = op.getFunction() == Function::Max ? b.map(Function::Lt, x, other())
                                                    : b.map(Function::Lt, other(), x);
    Value ties = b.map(Function::Eq, x, other());
    Value share = b.select(ties, b.mul(g, b.real(0.5)), g);
    return b.select(loses, b.real(0), share);
  }
  case Function::Select: {
    Value condition = op.getInputs()[0], zero = b.real(0);
    return index == 1 ? b.select(condition, g, zero) : b.select(condition, zero, g);
  }
  case Function::StopGradient:
  case Function::Floor:
  case Function::ToFloat:
  case Function::ToInt:
  case Function::Eq:
  case Function::Ne:
  case Function::Lt:
  case Function::Le:
  case Function::Not:
  case Function::And:
  case Function::Or:
    break;
  }
  llvm_unreachable("no gradient passes through this function");
}

static Value chainRule(TensorBuilder &b, ReduceOp op, Value g) {
  Value x = op.getInput(), y = op.getResult();
  switch (op.getReduction()) {
  case Reduction::Sum:
    return b.broadcastTo(g, axesOf(x));
  case Reduction::Max: {
    // Equal elements share the gradient.
    Value wins = b.map(Function::Eq, x, y);
    Value share = b.div(g, b.sumTo(b.map(Function::ToFloat, wins), axesOf(y)));
    return b.select(wins, share, b.real(0));
  }
  case Reduction::LogSumExp: {
    // A row that is all -inf gets zeros, where subtracting -inf would give NaN.
    Value shift = b.map(Function::Max, y, b.real(std::numeric_limits<float>::lowest()));
    return b.mul(g, b.map(Function::Exp, b.sub(x, shift)));
  }
  }
  llvm_unreachable("every reduction is listed");
}

static Value chainRule(TensorBuilder &b, GatherOp op, Value g) {
  AxisAttr axis = op.getAxis();
  AxesRef axes = axesOf(op.getInput());
  Value indices = op.getIndices();
  // A step of a scan cannot scatter.
  if (isa_and_present<EntryOp>(op->getParentOp()) &&
      !hasAny(axesOf(indices), subtract(axes, {axis})))
    return ScatterAddOp::create(b, b.zeros(axes), indices, g, axis);

  if (llvm::is_contained(axesOf(indices), axis)) {
    AxisAttr pick = b.freshAxis("%pick", axis.getSize(), axesOf(g));
    indices = RegroupOp::create(b, indices, {axis}, {pick});
    g = RegroupOp::create(b, g, {axis}, {pick});
  }
  indices = b.clamp(indices, axis);
  Value isPicked = b.map(Function::Eq, indices, IotaOp::create(b, axis));
  return b.sumTo(b.select(isPicked, g, b.real(0)), axes);
}

/// The gradient of a `grouped_dot`'s weights.
static Value gradientOfWeights(TensorBuilder &b, GroupedDotOp op, Value g) {
  Value lhs = op.getLhs(), ends = op.getEnds();
  AxisAttr row = op.getRow();
  Axes within = subtract(axesOf(lhs), unite(op.getAxes(), {row}));
  if (!within.empty()) {
    // A row holds several vectors. Each becomes a row, and an expert's still lie together.
    Axes merged = unite({row}, within);
    row = b.freshAxis("%row", volume(merged), unite(axesOf(lhs), axesOf(g)));
    lhs = RegroupOp::create(b, lhs, merged, {row});
    g = RegroupOp::create(b, g, merged, {row});
    ends = b.mul(ends, b.integer(volume(within)));
  }
  return GroupedOuterOp::create(b, g, lhs, ends, Value(), row);
}

namespace {

/// Has one `visit` for each op with a derivative.
struct Differentiator {
  TensorBuilder &b;
  ArrayRef<Value> resultGradients;
  function_ref<bool(Value)> isWanted;
  function_ref<void(Value, Value)> accumulate;
  /// Of the first result, which for most ops is the only one.
  Value g = resultGradients.front();

  /// Builds a gradient only if it is wanted.
  void give(Value operand, function_ref<Value()> buildGradient) const {
    if (operand && isWanted(operand))
      accumulate(operand, b.sumTo(buildGradient(), axesOf(operand)));
  }

  void visit(MapOp op) const {
    for (OpOperand &input : op->getOpOperands())
      give(input.get(), [&] { return chainRule(b, op, input.getOperandNumber(), g); });
  }

  void visit(BroadcastOp op) const {
    give(op.getInput(), [&] { return g; });
  }

  void visit(ReduceOp op) const {
    give(op.getInput(), [&] { return chainRule(b, op, g); });
  }

  // Weights are on the right and go first: that frees the saved input before its gradient is made.
  void visit(DotOp op) const {
    auto giveFactor = [&](Value factor, Value other) {
      give(factor, [&] {
        return DotOp::create(b, g, other, Value(), subtract(axesOf(other), axesOf(factor)));
      });
    };
    giveFactor(op.getRhs(), op.getLhs());
    giveFactor(op.getLhs(), op.getRhs());
    give(op.getAddend(), [&] { return g; });
  }

  void visit(RegroupOp op) const {
    give(op.getInput(), [&] { return RegroupOp::create(b, g, op.getTo(), op.getFrom()); });
  }

  void visit(UnbindOp op) const {
    give(op.getInput(), [&] {
      SmallVector<Value> slices(resultGradients);
      for (Value &slice : slices)
        if (!slice)
          slice = b.zeros(axesOf(op.getResult(0)));
      return StackOp::create(b, slices, op.getAxis());
    });
  }

  void visit(StackOp op) const {
    auto slices = UnbindOp::create(b, g, op.getAxis());
    for (auto [index, input] : llvm::enumerate(op.getInputs()))
      if (isWanted(input))
        accumulate(input, slices.getResult(index));
  }

  void visit(WindowOp op) const {
    give(op.getInput(),
         [&] { return WindowOp::create(b, g, op.getTo(), op.getFrom(), -op.getOffset()); });
  }

  void visit(ConcatOp op) const {
    int64_t offset = 0;
    for (auto [index, part] : llvm::enumerate(op.getPartAxes())) {
      give(op.getInputs()[index],
           [&] { return WindowOp::create(b, g, op.getAxis(), part, offset); });
      offset += part.getSize();
    }
  }

  void visit(GatherOp op) const {
    give(op.getInput(), [&] { return chainRule(b, op, g); });
  }

  void visit(ScatterAddOp op) const {
    give(op.getUpdates(), [&] { return GatherOp::create(b, g, op.getIndices(), op.getAxis()); });
    give(op.getAddend(), [&] { return g; });
  }

  void visit(AttentionOp op) const {
    Value outputGradient = g ? g : b.zeros(axesOf(op.getOutput()));
    Value delta = b.sumTo(b.mul(outputGradient, op.getOutput()), axesOf(op.getLogsumexp()));
    if (Value logsumexpGradient = resultGradients[1])
      delta = b.sub(delta, logsumexpGradient);
    auto gradients =
        AttentionGradOp::create(b, op.getQuery(), op.getKey(), op.getValue(), op.getLogsumexp(),
                                outputGradient, delta, op.getSpec(), op.getScale());
    give(op.getValue(), [&] { return gradients.getValueGrad(); });
    give(op.getKey(), [&] { return gradients.getKeyGrad(); });
    give(op.getQuery(), [&] { return gradients.getQueryGrad(); });
  }

  void visit(ScanOp op) const {
    SmallVector<Value> gradients = differentiateScan(b, op, resultGradients, isWanted);
    for (OpOperand &operand : op->getOpOperands())
      give(operand.get(), [&] { return gradients[operand.getOperandNumber()]; });
  }

  void visit(DispatchOp op) const { givePermuted<CombineOp>(op); }
  void visit(CombineOp op) const { givePermuted<DispatchOp>(op); }

  template <typename Inverse>
  void givePermuted(auto op) const {
    give(op.getInput(), [&] {
      return Inverse::create(b, g, op.getSources(), op.getPlaces(), op.getTokens(), op.getRow());
    });
  }

  void visit(GroupedDotOp op) const {
    give(op.getRhs(), [&] { return gradientOfWeights(b, op, g); });
    give(op.getLhs(), [&] {
      return GroupedDotOp::create(b, g, op.getRhs(), op.getEnds(), Value(),
                                  intersect(axesOf(op.getRhs()), axesOf(g)), op.getRow());
    });
    give(op.getAddend(), [&] { return g; });
  }

  void visit(GroupedOuterOp op) const {
    auto giveFactor = [&](Value factor, Value other) {
      give(factor, [&] {
        return GroupedDotOp::create(b, other, g, op.getEnds(), Value(),
                                    subtract(axesOf(other), {op.getRow()}), op.getRow());
      });
    };
    giveFactor(op.getRhs(), op.getLhs());
    giveFactor(op.getLhs(), op.getRhs());
    give(op.getAddend(), [&] { return g; });
  }
};

} // namespace

LogicalResult differentiate(TensorBuilder &builder, Operation *op, ArrayRef<Value> resultGradients,
                            function_ref<bool(Value)> isWanted,
                            function_ref<void(Value, Value)> accumulate) {
  InheritPrecision inherit(builder, op);
  Differentiator differentiator{builder, resultGradients, isWanted, accumulate};
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<MapOp, BroadcastOp, ReduceOp, DotOp, RegroupOp, UnbindOp, StackOp, WindowOp, ConcatOp,
            GatherOp, ScatterAddOp, AttentionOp, ScanOp, DispatchOp, CombineOp, GroupedDotOp,
            GroupedOuterOp>([&](auto typed) {
        differentiator.visit(typed);
        return success();
      })
      .Default([](Operation *other) { return other->emitOpError("has no derivative"); });
}

} // namespace eve
