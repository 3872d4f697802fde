#include "compiler/sharding/experts/ExpertRows.h"

#include "dialects/eve/Precision.h"

using namespace mlir;

namespace eve::sharding {

bool ExpertRows::givesRows(Operation *op) const {
  return placement.findRoute(op) && !isa<GroupedOuterOp, ScatterAddOp>(op);
}

void ExpertRows::enter(RouteOp route) {
  if (visit.route == route)
    return;
  std::unique_ptr<Exchange> &exchange = exchanges[route];
  if (!exchange)
    exchange = std::make_unique<Exchange>(b, route);
  visit = {visit.number + 1, route, exchange.get()};
}

Value ExpertRows::getAtHome(Value value) {
  Operation *op = value.getDefiningOp();
  if (!givesRows(op))
    return value;
  if (!returned.contains(value)) {
    run(op);
    Value back = visit.exchange->sendBack(visit.rows.at(value));
    returned[value] = back;
  }
  return returned.at(value);
}

Value ExpertRows::getAway(Value value) {
  RouteOp route = visit.route;
  if (!value || !hasAll(axesOf(value), route.getRow()))
    return value;
  if (Value known = visit.rows.lookup(value))
    return known;
  Operation *op = value.getDefiningOp();
  if (givesRows(op) && placement.findRoute(op) == route) {
    run(op);
    return visit.rows.at(value);
  }
  Value away;
  auto broadcast = dyn_cast<BroadcastOp>(op);
  if (broadcast && !hasAll(broadcast.getAxes(), route.getRow())) {
    away = b.broadcastTo(getAway(broadcast.getInput()), broadcast.getAxes());
  } else if (broadcast && placement.isCommon(value)) {
    away = visit.exchange->repeat(
        b.broadcastTo(broadcast.getInput(), subtract(axesOf(value), route.getRow())));
  } else {
    Value atHome = getAtHome(value);
    enter(route);
    away = visit.exchange->send(atHome, visit.number);
  }
  return visit.rows[value] = away;
}

void ExpertRows::run(Operation *op) {
  RouteOp route = placement.findRoute(op);
  enter(route);
  if (visit.rows.contains(op->getResult(0)))
    return;
  const Exchange &exchange = *visit.exchange;
  auto gather = dyn_cast<GatherOp>(op);
  Operation *built = nullptr;
  if (auto dot = dyn_cast<GroupedDotOp>(op)) {
    Value input = getAway(dot.getLhs()), addend = getAway(dot.getAddend());
    Value stack = getStack(dot.getRhs(), dot.getExpert());
    InheritPrecision inherit(b, op);
    built = GroupedDotOp::create(b, input, stack, exchange.getEnds(), addend, dot.getAxes(),
                                 exchange.getArrival());
  } else if (gather && placement.picksOwnExpert(gather)) {
    Value stack = getStack(gather.getInput(), gather.getAxis());
    built = GatherOp::create(b, stack, exchange.findExperts(), b.getLocal(gather.getAxis()));
  } else {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return getAway(v); });
    built = cloneWithOperands(b, op, operands);
  }
  // The backward pass repeats these ops, but they still come from their own lines.
  built->setLoc(op->getLoc());
  for (auto [result, away] : llvm::zip_equal(op->getResults(), built->getResults()))
    visit.rows[result] = away;
}

Value ExpertRows::multiplyOut(GroupedOuterOp op, Value addend) {
  AxisAttr arrival = visit.exchange->getArrival(), row = arrival;
  Value ends = visit.exchange->getEnds();
  SmallVector<Value> factors{op.getLhs(), op.getRhs()};
  if (op.getRow() == visit.route.getRow()) {
    for (Value &factor : factors)
      factor = getAway(factor);
  } else {
    int64_t perRow = op.getRow().getSize() / visit.route.getRow().getSize();
    row = b.getAttr<AxisAttr>(arrival.getName().str() + "'", arrival.getSize() * perRow);
    ends = b.mul(ends, b.integer(perRow));
    for (Value &factor : factors) {
      auto merge = factor.getDefiningOp<RegroupOp>();
      factor = RegroupOp::create(b, getAway(merge.getInput()),
                                 unite(arrival, merge.getFrom().drop_front()), row);
    }
  }
  InheritPrecision inherit(b, op);
  return GroupedOuterOp::create(b, factors[0], factors[1], ends, addend, row);
}

Value ExpertRows::sumRows(Operation *op, Value addend) {
  enter(placement.findRoute(op));
  if (auto outer = dyn_cast<GroupedOuterOp>(op))
    return multiplyOut(outer, addend);
  // The rows are sorted already, so a scatter is the product with a column of ones.
  Value updates = getAway(cast<ScatterAddOp>(op).getUpdates());
  const Exchange &exchange = *visit.exchange;
  auto sum = GroupedOuterOp::create(b, exchange.repeat(b.real(1)), updates, exchange.getEnds(),
                                    addend, exchange.getArrival());
  markPrecise(sum);
  return sum;
}

} // namespace eve::sharding
