#include "compiler/sharding/partition/Ways.h"

#include "compiler/analysis/Layouts.h"

using namespace mlir;

namespace eve::sharding {

static Way getUniformWay(Operation *op, Sharding sharding) {
  return {sharding, SmallVector<Sharding>(op->getNumOperands(), sharding),
          SmallVector<Sharding>(op->getNumResults(), sharding)};
}

Way getWholeWay(Operation *op) { return getUniformWay(op, Sharding::whole()); }

/// The general rule: what has the axis is split, and a result that lacks it is a partial sum.
static Way getSplitWay(Operation *op, AxisAttr axis) {
  Way way{Sharding::split(axis)};
  for (Value result : op->getResults())
    way.results.push_back(hasAll(axesOf(result), axis) ? way.on : Sharding::partial());
  auto accumulating = dyn_cast<AccumulatingOpInterface>(op);
  for (Value operand : op->getOperands())
    way.operands.push_back(hasAll(axesOf(operand), axis) ? way.on : Sharding::whole());
  if (accumulating && accumulating.getAddend())
    way.operands[getAddend(op)->getOperandNumber()] = way.results.front();
  return way;
}

/// The axis of a regroup's result whose parts hold the same elements as those of `axis`, if any.
static AxisAttr findCounterpart(RegroupOp op, AxisAttr axis, int64_t ranks) {
  auto getOuterVolume = [](AxesRef axes, AxisAttr inner) {
    return volume(axes.take_until([&](AxisAttr each) { return each == inner; }));
  };
  for (AxisAttr other : op.getTo()) {
    bool dividesBoth = axis.getSize() % ranks == 0 && other.getSize() % ranks == 0;
    if (getOuterVolume(op.getFrom(), axis) == getOuterVolume(op.getTo(), other) &&
        (dividesBoth || axis.getSize() == other.getSize()))
      return other;
  }
  return {};
}

/// For the ops that name `axis`, and can still work on a part of it.
static std::optional<Way> findWayAlong(Operation *op, AxisAttr axis, int64_t ranks) {
  Way way = getSplitWay(op, axis);
  auto isIndexable = [&](auto indexing) {
    return elementOf(indexing).isF32() && !hasAll(axesOf(indexing.getIndices()), axis);
  };
  bool exists = TypeSwitch<Operation *, bool>(op)
                    .Case<IotaOp, BroadcastOp, RandomOp>([](auto) { return true; })
                    .Case<GatherOp, ScatterAddOp>(isIndexable)
                    .Case<ReduceOp, LargestOp>([&](auto) {
                      way.results = {Sharding::whole()};
                      return !hasAll(axesOf(op->getResult(0)), axis);
                    })
                    .Case([&](RegroupOp regroup) {
                      if (!hasAll(regroup.getFrom(), axis))
                        return false;
                      way.results = {Sharding::split(findCounterpart(regroup, axis, ranks))};
                      return way.results.front().axis != nullptr;
                    })
                    .Default(false);
  return exists ? std::optional(way) : std::nullopt;
}

std::optional<Way> findSplitWay(Operation *op, AxisAttr axis, int64_t ranks) {
  auto axisOp = dyn_cast<AxisOpInterface>(op);
  if (!axisOp || llvm::none_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                               [&](Value value) { return hasAll(axesOf(value), axis); }))
    return std::nullopt;
  if (hasAll(axisOp.getWholeAxes(), axis))
    return findWayAlong(op, axis, ranks);
  return getSplitWay(op, axis);
}

/// The operands that must all be terms of sums if `term` is, for the result to be one. Products are
/// left out, as each rank would repeat their work.
static SmallVector<unsigned> getFellowTerms(OpOperand &term) {
  Operation *op = term.getOwner();
  unsigned number = term.getOperandNumber();
  auto all = llvm::to_vector(llvm::seq(op->getNumOperands()));
  if (auto map = dyn_cast<MapOp>(op)) {
    switch (map.getFunction()) {
    case Function::Copy:
    case Function::StopGradient:
    case Function::Neg:
    case Function::Add:
    case Function::Sub:
      return all;
    case Function::Mul:
      return {number};
    case Function::Div:
      return {0};
    case Function::Select:
      return {1, 2};
    default:
      return {};
    }
  }
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.isSum() ? all : SmallVector<unsigned>();
  if (isa<BroadcastOp, RegroupOp, UnbindOp, StackOp, WindowOp, ConcatOp>(op))
    return all;
  if (isa<GatherOp, DispatchOp, CombineOp>(op))
    return {0};
  return {};
}

std::optional<Way> findPartialWay(OpOperand &term) {
  SmallVector<unsigned> terms = getFellowTerms(term);
  if (!llvm::is_contained(terms, term.getOperandNumber()))
    return std::nullopt;
  Way way = getUniformWay(term.getOwner(), Sharding::partial());
  for (auto [number, operand] : llvm::enumerate(way.operands))
    if (!llvm::is_contained(terms, number))
      operand = Sharding::whole();
  return way;
}

namespace {

/// Builds an op on one rank's part of an axis that the op names.
struct PartBuilder {
  RankBuilder &b;
  const Way &way;
  ValueRange operands;
  AxisAttr axis = way.on.axis, local = b.getLocal(axis);

  static Axes replace(AxesRef axes, AxisAttr from, AxisAttr to) {
    Axes replaced(axes);
    llvm::replace(replaced, from, to);
    return replaced;
  }

  Value visit(IotaOp) const { return b.getPositions(axis); }

  Value visit(BroadcastOp op) const {
    return BroadcastOp::create(b, operands[0], replace(op.getAxes(), axis, local));
  }

  Value visit(RandomOp op) const {
    auto positions = llvm::map_to_vector(op.getOrder(), [&](AxisAttr each) -> Value {
      return each == axis ? b.getPositions(axis) : IotaOp::create(b, each).getResult();
    });
    return RandomOp::create(b, op.getDistribution(), operands[0], operands[1], op.getOrder(),
                            positions);
  }

  Value visit(RegroupOp op) const {
    AxisAttr other = way.results.front().axis;
    return RegroupOp::create(b, operands[0], replace(op.getFrom(), axis, local),
                             replace(op.getTo(), other, b.getLocal(other)));
  }

  Value visit(ReduceOp op) const {
    Value input = b.fillPadding(operands[0], axis, -INFINITY);
    Value own = ReduceOp::create(b, op.getReduction(), input, replace(op.getAxes(), axis, local));
    return ReduceOp::create(b, op.getReduction(), b.gatherFromAll(own), {b.getMembers()});
  }

  /// Chooses among each rank's own best. Those lie in the order of the ranks, so that ties still go
  /// to the lower position, and never to padding.
  Value visit(LargestOp op) const {
    AxisAttr members = b.getMembers();
    int64_t count = std::min(op.getSlot().getSize(), local.getSize());
    AxisAttr best = b.freshAxis("%best", count, axesOf(operands[0]));
    AxisAttr all = b.freshAxis("%candidate", count * members.getSize(), axesOf(operands[0]));
    Value input = b.fillPadding(operands[0], axis, -INFINITY);
    Value own = LargestOp::create(b, input, local, best);
    auto pickOnAll = [&](Value tensor) -> Value {
      Value picked = GatherOp::create(b, tensor, own, local);
      return RegroupOp::create(b, b.gatherFromAll(picked), {members, best}, {all});
    };
    Value winners = LargestOp::create(b, pickOnAll(input), all, op.getSlot());
    return GatherOp::create(b, pickOnAll(b.getPositions(axis)), winners, all);
  }

  Value visit(GatherOp) const {
    auto [indices, isOwn] = b.localize(operands[1], axis);
    Value picked = GatherOp::create(b, operands[0], indices, local);
    return b.select(isOwn, picked, b.real(0));
  }

  Value visit(ScatterAddOp) const {
    auto [indices, isOwn] = b.localize(operands[1], axis);
    Value updates = b.select(isOwn, operands[2], b.real(0));
    Value sum = ScatterAddOp::create(b, b.zeroPadding(operands[0], axis), indices, updates, local);
    return b.noteZeroPadding(sum);
  }
};

} // namespace

SmallVector<Value> buildLocally(RankBuilder &b, Operation *op, const Way &way,
                                ValueRange operands) {
  if (!way.on.isSplit()) {
    Operation *copy = b.clone(*op);
    copy->setOperands(operands);
    return copy->getResults();
  }
  AxisAttr axis = way.on.axis;
  auto axisOp = cast<AxisOpInterface>(op);
  if (hasAll(axisOp.getWholeAxes(), axis))
    return {TypeSwitch<Operation *, Value>(op)
                .Case<IotaOp, BroadcastOp, RandomOp, RegroupOp, ReduceOp, LargestOp, GatherOp,
                      ScatterAddOp>(
                    [&](auto typed) { return PartBuilder{b, way, operands}.visit(typed); })};

  // Masking a product's factors costs less than masking the weight's gradient that it adds to.
  bool isProduct = isa<AccumulatingOpInterface>(op);
  SmallVector<Value> masked(operands);
  if (isProduct || llvm::any_of(way.results, [](Sharding each) { return each.isPartial(); }))
    for (Value &operand : masked)
      operand = b.zeroPadding(operand, axis);
  SmallVector<Value> results =
      cloneWithOperands(b, op, masked, axis, b.getLocal(axis))->getResults();
  if (isProduct)
    b.noteZeroPadding(results.front());
  return results;
}

} // namespace eve::sharding
