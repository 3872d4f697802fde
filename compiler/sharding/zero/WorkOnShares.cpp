#include "compiler/sharding/zero/Rewrites.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve::sharding {

static bool areCutAlike(VariableOp first, VariableOp second) {
  return first.getLocalOrder() == second.getLocalOrder() &&
         first.getReplicas() == second.getReplicas();
}

namespace {

/// Each value is either *in shares* or whole. The other form is made where it is first needed.
class ShareWorker {
public:
  ShareWorker(ShareBuilder &builder, function_ref<bool(VariableOp)> isInShares)
      : b(builder), isInShares(isInShares) {}

  void run(EntryOp entry) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*entry.getBody()))) {
      b.setLoc(op->getLoc());
      b.setInsertionPoint(op);
      noteDifferences(op);
      bool isDone =
          TypeSwitch<Operation *, bool>(op)
              .Case<LoadOp, MapOp, ReduceOp, StoreOp>([&](auto typed) { return visit(typed); })
              .Default(false);
      if (!isDone)
        for (OpOperand &operand : op->getOpOperands())
          operand.set(getWhole(operand.get()));
    }
    // They work in place, so they can wait for each other and become one collective.
    llvm::stable_sort(wholeStores, [&](StoreOp first, StoreOp second) {
      return cuts[first.getValue()].getReplicas() < cuts[second.getValue()].getReplicas();
    });
    b.setInsertionPointToEnd(entry.getBody());
    for (StoreOp store : wholeStores) {
      b.setLoc(store.getLoc());
      StoreOp::create(b, getWhole(store.getValue()), store.getVariable());
      store.erase();
    }
    deferSums(entry, b, sums);
  }

private:
  /// Follows along which of `ep` and `tp` each value may differ.
  void noteDifferences(Operation *op) {
    Group along = Group::None;
    for (Value operand : op->getOperands())
      along = along | differences.lookup(operand);
    if (auto load = dyn_cast<LoadOp>(op)) {
      VariableOp variable = b.getLoaded(load);
      std::string_view name = variable.getSymName();
      if (variable.getSplit(Group::Ep) || name == abi::variable::kExpertRank)
        along = along | Group::Ep;
      if (variable.getSplit(Group::Tp) || name == abi::variable::kTensorRank)
        along = along | Group::Tp;
    } else if (auto collective = dyn_cast<CollectiveOpInterface>(op)) {
      along = isa<AllReduceOp, AllGatherOp>(op) ? bitEnumClear(along, collective.getGroup())
                                                : along | collective.getGroup();
    }
    for (Value result : op->getResults())
      differences[result] = along;
  }

  bool canRunOnShares(MapOp op, VariableOp like) const {
    auto canTravel = [](Value tensor) {
      return axesOf(tensor).empty() || elementOf(tensor).isF32() || elementOf(tensor).isInteger(1);
    };
    return hasAll(axesOf(op), like.getLocalOrder()) && hasAll(like.getLocalOrder(), axesOf(op)) &&
           canTravel(op) && llvm::all_of(op.getInputs(), canTravel) &&
           !bitEnumContainsAny(differences.lookup(op), like.getReplicas());
  }

  bool visit(LoadOp op) {
    if (VariableOp variable = b.getLoaded(op); isInShares(variable))
      cuts[op] = variable;
    return true;
  }

  /// What follows from tensors that were gathered anyway stays whole, and so needs no gather.
  bool visit(MapOp op) {
    for (Value input : op.getInputs()) {
      VariableOp like = cuts.lookup(input);
      if (like && !wholes.contains(input) && canRunOnShares(op, like)) {
        cuts[op] = like;
        return true;
      }
    }
    return false;
  }

  bool visit(ReduceOp op) {
    VariableOp like = cuts.lookup(op.getInput());
    if (!like || !op.isSum() || !axesOf(op).empty())
      return false;
    Value part = b.sumTo(getShare(op.getInput(), like), {});
    sums.push_back(AllReduceOp::create(b, part, like.getReplicas()));
    differences[sums.back()] = differences.lookup(op);
    op.replaceAllUsesWith(sums.back().getResult());
    return true;
  }

  bool visit(StoreOp op) {
    if (VariableOp variable = b.lookup(op.getVariableAttr()); variable.getShareOf()) {
      op.getValueMutable().set(getShare(op.getValue(), variable));
    } else if (VariableOp like = cuts.lookup(op.getValue())) {
      getShare(op.getValue(), like);
      wholeStores.push_back(op);
    }
    return true;
  }

  Value getWhole(Value value) {
    VariableOp like = cuts.lookup(value);
    if (!like)
      return value;
    if (!wholes.contains(value)) {
      Value whole = b.gather(getShare(value, like), like);
      wholes[value] = whole;
      shares[getKey(whole, like)] = getShare(value, like);
      differences[whole] = differences.lookup(value);
    }
    return wholes[value];
  }

  using Key = std::tuple<Value, AxesRef, Group>;
  static Key getKey(Value value, VariableOp like) {
    return {value, like.getLocalOrder(), like.getReplicas()};
  }

  Value getShare(Value value, VariableOp like) {
    if (Value known = shares.lookup(getKey(value, like)))
      return known;
    Value share = createShare(value, like);
    return shares[getKey(value, like)] = share;
  }

  Value createShare(Value value, VariableOp like) {
    if (VariableOp own = cuts.lookup(value); own && !areCutAlike(own, like))
      return b.take(getWhole(value), like);
    if (VariableOp loaded = b.getLoaded(value); loaded && loaded.getShareOf())
      return b.bound(LoadOp::create(b, loaded), like);
    if (auto fill = value.getDefiningOp<BroadcastOp>(); fill && axesOf(fill.getInput()).empty())
      return b.bound(b.broadcastTo(fill.getInput(), getShareAxes(like)), like);
    auto op = value.getDefiningOp<MapOp>();
    if (!op || !canRunOnShares(op, like) || (!cuts.contains(op) && !op->hasOneUse()))
      return b.take(value, like);
    auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) {
      return axesOf(input).empty() ? input : getShare(input, like);
    });
    return cloneWithOperands(b, op, inputs)->getResult(0);
  }

  ShareBuilder &b;
  function_ref<bool(VariableOp)> isInShares;
  DenseMap<Value, Group> differences;
  /// For each value that is in shares, a variable that is cut as it is.
  DenseMap<Value, VariableOp> cuts;
  DenseMap<Value, Value> wholes;
  DenseMap<Key, Value> shares;
  SmallVector<AllReduceOp> sums;
  /// Of values in shares, to variables that are not shared out.
  SmallVector<StoreOp> wholeStores;
};

} // namespace

void workOnShares(EntryOp entry, ShareBuilder &builder, function_ref<bool(VariableOp)> isInShares) {
  ShareWorker(builder, isInShares).run(entry);
}

} // namespace eve::sharding
