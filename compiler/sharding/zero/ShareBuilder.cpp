#include "compiler/sharding/zero/ShareBuilder.h"

#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve::sharding {

Axes getShareAxes(VariableOp variable) {
  int64_t elements = volume(variable.getOrder()), lanes = abi::getShareLanes(elements);
  return {AxisAttr::get(variable.getContext(), "%block", elements / lanes),
          AxisAttr::get(variable.getContext(), "%lane", lanes)};
}

VariableOp ShareBuilder::getLoaded(Value value) const {
  auto load = value.getDefiningOp<LoadOp>();
  return load ? lookup(load.getVariableAttr()) : VariableOp();
}

Value ShareBuilder::bound(Value share, VariableOp like) {
  VariableOp &length = lengths[{volume(like.getOrder()), like.getReplicas()}];
  if (!length) {
    OpBuilder beside(like);
    length = VariableOp::create(beside, like.getLoc(), ("input.blocks." + like.getSymName()).str(),
                                Role::Input, getI32Type(), AxesRef());
    length.setMeasures(like.getSymName());
    symbols.insert(length);
  }
  Value &extent = extents[length];
  if (!extent) {
    auto start = OpBuilder::atBlockBegin(entry.getBody());
    extent = LoadOp::create(start, getLoc(), length);
  }
  return BoundOp::create(*this, share, extent, getShareAxes(like).front());
}

Value ShareBuilder::asReals(Value tensor, function_ref<Value(Value)> move) {
  if (elementOf(tensor).isF32())
    return move(tensor);
  Value moved = move(map(Function::ToFloat, tensor));
  return map(Function::Ne, moved, real(0));
}

Value ShareBuilder::take(Value whole, VariableOp like) {
  AxesRef order = like.getLocalOrder();
  return asReals(whole, [&](Value reals) {
    return bound(TakeShareOp::create(*this, broadcastTo(reals, order), like.getReplicas(), order,
                                     getShareAxes(like)),
                 like);
  });
}

Value ShareBuilder::gather(Value share, VariableOp like) {
  // A kernel would only copy it.
  if (auto bounded = share.getDefiningOp<BoundOp>())
    share = bounded.getInput();
  return asReals(share, [&](Value reals) {
    return GatherSharesOp::create(*this, reals, like.getReplicas(), getShareAxes(like),
                                  like.getLocalOrder());
  });
}

Value ShareBuilder::sum(Value whole, VariableOp like) {
  return SumSharesOp::create(*this, whole, like.getReplicas(), like.getLocalOrder(),
                             getShareAxes(like));
}

} // namespace eve::sharding
