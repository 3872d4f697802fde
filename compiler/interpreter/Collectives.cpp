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

  /// For each row that comes to the experts of `holder`, its sender and its place there.
  SmallVector<std::pair<int64_t, int64_t>> listArrivals(AllToAllOp op, int64_t holder) const {
    Elements ends = members[index]->at(op.getEnds()).read({op.getMembers(), op.getExpert()});
    int64_t experts = op.getExpert().getSize(), each = experts / std::ssize(members);
    SmallVector<std::pair<int64_t, int64_t>> arrivals;
    for (int64_t expert : llvm::seq(holder * each, (holder + 1) * each)) {
      for (int64_t sender : llvm::seq(std::ssize(members))) {
        auto getEnd = [&](int64_t of) {
          return of < 0 ? 0 : static_cast<int64_t>(ends[sender * experts + of]);
        };
        for (int64_t row : llvm::seq(getEnd(expert - 1), getEnd(expert)))
          arrivals.emplace_back(sender, row);
      }
    }
    return arrivals;
  }

  Tensor visit(AllToAllOp op) const {
    Axes others = subtract(axesOf(op), op.getTo());
    auto inputs = llvm::map_to_vector(members, [&](const Values *member) {
      return member->at(op.getInput()).read(unite(op.getFrom(), others));
    });
    Tensor result(unite(op.getTo(), others), Elements(volume(axesOf(op)), getPoison(op)));
    auto move = [&, width = volume(others)](int64_t member, int64_t from, int64_t to) {
      std::copy_n(inputs[member].begin() + from * width, width,
                  result.getElements().begin() + to * width);
    };
    for (int64_t holder : llvm::seq(std::ssize(members))) {
      int64_t place = 0;
      for (auto [sender, row] : listArrivals(op, holder)) {
        if (op.returns() && sender == index)
          move(holder, place, row);
        if (!op.returns() && holder == index)
          move(sender, row, place);
        ++place;
      }
    }
    if (Value extent = op.getExtent())
      result.bound({op.getTo(), members[index]->at(extent).getElements()[0]}, getPoison(op));
    return result;
  }
};

} // namespace

SmallVector<Tensor> communicate(Operation *op, ArrayRef<const Values *> members, int64_t index) {
  Communicator communicator{members, index};
  return TypeSwitch<Operation *, SmallVector<Tensor>>(op)
      .Case<AllReduceOp, AllGatherOp, ReduceScatterOp, AllToAllOp>(
          [&](auto typed) { return SmallVector<Tensor>{communicator.visit(typed)}; })
      .DefaultUnreachable("every collective is listed");
}

} // namespace eve::interpreter
