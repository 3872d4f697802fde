// The definition of each collective.
#include "compiler/interpreter/Collectives.h"

#include "dialects/eve/EveOps.h"

using namespace mlir;

namespace eve::interpreter {
namespace {

struct Communicator {
  ArrayRef<const Values *> members;
  int64_t index;

  Elements sum(Value value, AxesRef order) const {
    Elements total(volume(order));
    for (const Values *member : members)
      llvm::transform(llvm::zip_equal(total, member->at(value).read(order)), total.begin(),
                      [](auto pair) { return std::get<0>(pair) + std::get<1>(pair); });
    return total;
  }

  Tensor visit(AllReduceOp op) const { return {axesOf(op), sum(op.getInput(), axesOf(op))}; }

  Tensor visit(AllGatherOp op) const {
    AxesRef order = axesOf(op.getInput());
    Elements all;
    for (const Values *member : members)
      llvm::append_range(all, member->at(op.getInput()).read(order));
    return {unite(op.getMembers(), order), all};
  }

  Tensor visit(ReduceScatterOp op) const {
    Elements all = sum(op.getInput(), unite(op.getMembers(), axesOf(op)));
    int64_t length = volume(axesOf(op));
    return {axesOf(op), ArrayRef(all).slice(index * length, length)};
  }
};

} // namespace

SmallVector<Tensor> communicate(Operation *op, ArrayRef<const Values *> members, int64_t index) {
  Communicator communicator{members, index};
  return TypeSwitch<Operation *, SmallVector<Tensor>>(op)
      .Case<AllReduceOp, AllGatherOp, ReduceScatterOp>(
          [&](auto typed) { return SmallVector<Tensor>{communicator.visit(typed)}; })
      .DefaultUnreachable("every collective is listed");
}

} // namespace eve::interpreter
