#include "compiler/sharding/experts/Exchange.h"

using namespace mlir;

namespace eve::sharding {

Exchange::Exchange(RankBuilder &builder, RouteOp route)
    : b(builder), row(route.getRow()),
      arrival(b.getAttr<AxisAttr>(kArrivalAxis, b.getMembers().getSize() * row.getSize())),
      allEnds(b.gatherFromAll(route.getEnds())) {
  // Where each expert's rows would end if one rank had all the experts.
  Value totals;
  for (Value ofSender : UnbindOp::create(b, allEnds, b.getMembers()).getResults())
    totals = totals ? b.add(totals, ofSender) : ofSender;

  AxisAttr expert = route.getExpert();
  Value first = b.getFirstPosition(expert), zero = b.integer(0);
  Value earlier = GatherOp::create(b, totals, b.sub(first, b.integer(1)), expert);
  Value start = b.select(b.map(Function::Eq, first, zero), zero, earlier);
  ends = b.sub(b.reshard(totals, Sharding::whole(), Sharding::split(expert)), start);
  extent = UnbindOp::create(b, ends, axesOf(ends).front()).getResults().back();
}

Value Exchange::findExperts() const {
  Value rows = BoundOp::create(b, IotaOp::create(b, arrival), extent, arrival);
  Value isPast = b.map(Function::ToFloat, b.map(Function::Le, ends, rows));
  return b.map(Function::ToInt, b.sumTo(isPast, arrival));
}

Value Exchange::repeat(Value tensor) const {
  return BoundOp::create(b, b.broadcastTo(tensor, arrival), extent, arrival);
}

Value Exchange::send(Value rows, int64_t visit) const {
  return AllToAllOp::create(b, rows, allEnds, extent, Group::Ep, b.getMembers(), row, arrival,
                            visit);
}

Value Exchange::sendBack(Value rows) const {
  return AllToAllOp::create(b, rows, allEnds, /*extent=*/Value(), Group::Ep, b.getMembers(),
                            arrival, row);
}

} // namespace eve::sharding
