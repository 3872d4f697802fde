// The definition of each collective.
#include "compiler/interpreter/Collectives.h"

#include "dialects/eve/EveOps.h"
#include "runtime/program/Abi.h"
#include "runtime/program/Mesh.h"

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

  runtime::Run getShare(Value tensor, int64_t member) const {
    return runtime::getShare(volume(axesOf(tensor)), std::ssize(members), abi::kShareUnit, member);
  }

  Tensor takeShare(Value result, AxesRef order, ArrayRef<double> whole) const {
    runtime::Run own = getShare(result, index);
    Elements share = whole.slice(own.first, own.count);
    share.resize(whole.size(), getPoison(result));
    return {order, share};
  }

  Tensor visit(TakeShareOp op) const {
    return takeShare(op, op.getTo(), members[index]->at(op.getInput()).read(op.getFrom()));
  }

  Tensor visit(SumSharesOp op) const {
    return takeShare(op, op.getTo(), sum(op.getInput(), op.getFrom()));
  }

  Tensor visit(GatherSharesOp op) const {
    Elements whole;
    for (int64_t member : llvm::seq(std::ssize(members))) {
      Elements share = members[member]->at(op.getInput()).read(op.getFrom());
      llvm::append_range(whole, ArrayRef(share).take_front(getShare(op, member).count));
    }
    return {op.getTo(), whole};
  }
};

} // namespace

Group findGroup(Operation *op) {
  return TypeSwitch<Operation *, Group>(op)
      .Case<CollectiveOpInterface, TakeShareOp>([](auto typed) { return typed.getGroup(); })
      .Default(Group::None);
}

SmallVector<Tensor> communicate(Operation *op, ArrayRef<const Values *> members, int64_t index) {
  Communicator communicator{members, index};
  return TypeSwitch<Operation *, SmallVector<Tensor>>(op)
      .Case<AllReduceOp, AllGatherOp, ReduceScatterOp, AllToAllOp, TakeShareOp, GatherSharesOp,
            SumSharesOp>([&](auto typed) { return SmallVector<Tensor>{communicator.visit(typed)}; })
      .DefaultUnreachable("every collective is listed");
}

} // namespace eve::interpreter
