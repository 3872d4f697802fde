#include "compiler/analysis/StepSchedule.h"

#include "compiler/analysis/Anchors.h"

using namespace mlir;

namespace eve {

Axes getStepOrder(ScanOpInterface scan) {
  // Vectors run along the last axis. It should fill them, and sums across lanes are slow.
  constexpr int64_t kFullVector = 8;
  DenseMap<AxisAttr, int> reductions;
  for (ReduceOp op : scan.getBodyRegion().getOps<ReduceOp>())
    for (AxisAttr axis : op.getAxes())
      ++reductions[axis];
  auto getMerit = [&](AxisAttr axis) {
    return std::tuple(axis.getSize() >= kFullVector, -reductions.lookup(axis), axis.getSize());
  };
  Axes order = spread(getInnerAxes(scan));
  llvm::stable_sort(order, [&](AxisAttr a, AxisAttr b) { return getMerit(a) < getMerit(b); });

  auto derivative = dyn_cast<ScanGradOp>(*scan);
  if (!derivative || derivative.getSaved().empty())
    return order;
  Value largest = *llvm::max_element(derivative.getSaved(), [](Value a, Value b) {
    return volume(axesOf(a)) < volume(axesOf(b));
  });
  Axes asSaved = intersect(orderOf(largest), order);
  return unite(subtract(order, asSaved), asSaved);
}

StepSchedule::StepSchedule(Region &step, ValueRange states, AxesRef order)
    : order(order), yielded(getYielded(step).size()) {
  for (Value argument : step.getArguments())
    facts[argument] =
        llvm::is_contained(states, argument) ? Facts{.readsState = true} : Facts{.inMemory = 0};
  for (Operation &op : step.front().without_terminator())
    schedule(&op);

  OperandRange values = getYielded(step);
  for (unsigned number : llvm::seq<unsigned>(states.size(), yielded))
    place(values[number], facts[values[number]].ready).stores.push_back(number);
  for (Value next : values.take_front(states.size()))
    lastRead = std::max(lastRead, facts[next].ready);
  for (unsigned number : llvm::seq<unsigned>(states.size()))
    place(values[number], lastRead).stores.push_back(number);

  // A sweep reads only states with some of its own axes, which therefore change no sooner.
  for (auto &[round, sweepsOfRound] : rounds) {
    llvm::stable_sort(sweepsOfRound,
                      [](const Sweep &a, const Sweep &b) { return a.axes.size() > b.axes.size(); });
    llvm::append_range(sweeps, sweepsOfRound);
  }
}

Sweep &StepSchedule::place(Value value, int round) {
  if (facts[value].readsState)
    lastRead = std::max(lastRead, round);
  Axes axes = intersect(order, axesOf(value));
  auto *found = llvm::find_if(rounds[round], [&](Sweep &sweep) { return sweep.axes == axes; });
  return found != rounds[round].end() ? *found : rounds[round].emplace_back(Sweep{axes});
}

int StepSchedule::keep(Value value, Operation *view) {
  int round = facts[value].ready;
  place(value, round).stores.push_back(yielded + kept.size());
  kept.push_back({value, view});
  return round + 1;
}

void StepSchedule::schedule(Operation *op) {
  auto setInMemory = [&](int round) {
    for (Value result : op->getResults())
      facts[result] = {round, round};
  };
  if (isa<RegroupOp, UnbindOp>(op))
    return setInMemory(keep(op->getOperand(0), op));
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    int round = facts[reduce.getInput()].ready;
    place(reduce.getInput(), round).reductions.push_back(reduce);
    return setInMemory(round + 1);
  }

  Facts own{.cost = getCost(op)};
  for (OpOperand &operand : op->getOpOperands()) {
    Facts known = facts[operand.get()];
    if (isIndexed(operand)) {
      int round = known.inMemory ? *known.inMemory : keep(operand.get());
      facts[operand.get()].inMemory = round;
      known = {round};
    }
    own.ready = std::max(own.ready, known.ready);
    own.cost = std::max(own.cost, getCost(op) + known.cost);
    own.readsState |= known.readsState;
  }
  Value result = op->getResult(0);
  facts[result] = own;
  auto repeats = [&](Operation *user) {
    return user->getNumResults() == 1 &&
           volume(axesOf(user->getResult(0))) > volume(axesOf(result));
  };
  if (own.cost > kRepeatBudget && llvm::any_of(op->getUsers(), repeats))
    setInMemory(keep(result));
}

} // namespace eve
