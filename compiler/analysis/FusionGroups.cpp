#include "compiler/analysis/FusionGroups.h"

#include "compiler/analysis/Anchors.h"

#include <deque>

using namespace mlir;

namespace eve {

/// A merge may lower a kernel's rows to this many, which still keeps every thread busy.
constexpr int64_t kEnoughRows = 64;
/// Moving an op lengthens lifetimes, so it passes at most this many GEMMs and the like.
constexpr int64_t kLongestMove = 4;
/// It passes any only to share this part of what it reads, or more. A bias is no reason to wait.
constexpr int64_t kLeastSharedPart = 4;
constexpr size_t kMostOps = 256;
/// A kernel keeps one number for each row at no cost. It computes a larger value again for each
/// element that it is broadcast to, so there may be only this many.
constexpr int64_t kMostRepeats = 8;

/// The axes that computing the anchor runs over, outermost first.
static Axes getDomain(Operation *anchor) {
  auto reduce = dyn_cast<ReduceOp>(anchor);
  if (!reduce)
    return Axes(orderOf(anchor->getResult(0)));
  AxesRef order = orderOf(reduce.getInput());
  if (order.empty() || volume(axesOf(reduce)) <= volume(reduce.getAxes()))
    return Axes(order);
  // Partial results this large would cost more than visiting the input out of order.
  return unite(subtract(order.drop_back(), reduce.getAxes()), order);
}

/// The longest run of outer axes that the anchors share, and that no reduction covers in part. A
/// bounded axis comes first, so that the rows which exist are a kernel's first.
static Axes chooseRows(ArrayRef<Operation *> anchors, Bound bound) {
  Axes first = bound ? Axes{bound.axis} : Axes();
  Axes rows = unite(first, getDomain(anchors.front()));
  size_t deepest = 0;
  for (Operation *anchor : anchors) {
    Axes domain = unite(first, getDomain(anchor));
    deepest = std::max(deepest, domain.size());
    rows.erase(std::ranges::mismatch(rows, domain).in1, rows.end());
    auto isKept = [&](AxisAttr axis) { return hasAll(axesOf(anchor->getResult(0)), axis); };
    rows.erase(llvm::find_if(rows, [&](AxisAttr axis) { return isKept(axis) != isKept(rows[0]); }),
               rows.end());
  }
  // The innermost axis is left for vectors.
  if (rows.size() > first.size() && rows.size() == deepest)
    rows.pop_back();
  return rows;
}

namespace {

struct Group : FusionGroup {
  /// The anchors that other anchors of the group read, and the largest domain of a reader.
  llvm::MapVector<Value, int64_t> reread;
  /// Before its first anchor.
  int64_t heavyOpsBefore = 0;
  /// Something outside reads a result, so the kernel cannot move any later.
  bool isPinned = false;
};

class Grouper {
public:
  Grouper(EntryOp entry, const Bounds &bounds) : anchors(entry), bounds(bounds) {
    for (Operation &op : *entry.getBody()) {
      if (anchors.contains(&op))
        addAnchor(&op);
      else if (auto load = dyn_cast<LoadOp>(op))
        loads[load.getVariableAttr()] = load;
      else if (!isFusible(&op) && !isView(&op) && !isa<StoreOp, ConstantOp>(op))
        passFixedOp(&op);
    }
  }

  std::vector<FusionGroup> takeGroups() {
    return {std::make_move_iterator(groups.begin()), std::make_move_iterator(groups.end())};
  }

private:
  Group *getProducer(Value tensor) { return groupOf.lookup(getViewed(tensor).getDefiningOp()); }

  Bound getBound(Operation *anchor) const {
    return bounds.lookup(isa<ReduceOp>(anchor) ? anchor->getOperand(0) : anchor->getResult(0));
  }

  void passFixedOp(Operation *op) {
    for (Value operand : op->getOperands())
      if (Group *producer = getProducer(operand))
        producer->isPinned = true;
    heavyOps += isAssembly(op) || isa<GatherSharesOp, SumSharesOp>(op) ? 0 : 1;
  }

  /// The groups that make or read what the anchor reads, with the elements that each shares.
  llvm::SmallMapVector<Group *, int64_t, 4> findRelatives(Operation *anchor, const Recipe &recipe) {
    SmallVector<Value> touched(recipe.leaves.getArrayRef());
    // A kernel that reads a variable can overwrite it in the same sweep.
    for (Operation *user : anchor->getUsers())
      if (auto store = dyn_cast<StoreOp>(user); store && loads.contains(store.getVariableAttr()))
        touched.push_back(loads[store.getVariableAttr()]);
    llvm::SmallMapVector<Group *, int64_t, 4> relatives;
    for (Value tensor : touched) {
      int64_t size = volume(axesOf(tensor));
      if (size == 1 && !getDomain(anchor).empty())
        continue;
      for (Group *group : {getProducer(tensor), lastReader.lookup(tensor)})
        if (group)
          relatives[group] += size;
    }
    return relatives;
  }

  /// Whether the anchor can be computed as early as the group runs.
  bool isReadyFor(const Recipe &recipe, Group &group) {
    return llvm::all_of(recipe.leaves, [&](Value leaf) {
      Group *producer = getProducer(leaf);
      Operation *source = producer ? producer->place : getViewed(leaf).getDefiningOp();
      return producer == &group || isa<LoadOp, ConstantOp>(source) ||
             source->isBeforeInBlock(group.place);
    });
  }

  /// Why the anchor cannot join the group, or nothing if it can.
  StringRef findObstacle(Operation *anchor, const Recipe &recipe, Group &group, int64_t shared) {
    bool sharesMuch = shared * kLeastSharedPart >= volume(getDomain(anchor));
    if (getBound(anchor) != group.bound)
      return "their lengths may differ at run time";
    if (heavyOps - group.heavyOpsBefore > (sharesMuch ? kLongestMove : 0))
      return "too many other kernels lie between them";
    if (group.ops.size() + recipe.ops.size() > kMostOps)
      return "the kernel would be too long";
    if (getDomain(anchor).empty() != getDomain(group.anchors.front()).empty())
      return "only one of them works on a single number";
    if (group.isPinned && !isReadyFor(recipe, group))
      return "it needs what is computed after that";

    SmallVector<Operation *> joined = group.anchors;
    joined.push_back(anchor);
    Axes rows = chooseRows(joined, group.bound);
    if (volume(rows) < std::min(kEnoughRows, std::max(volume(group.rows),
                                                      volume(chooseRows(anchor, group.bound)))))
      return "they share too few rows to keep the threads busy";

    // Within a kernel, a row sees only its own part of a result.
    auto canReread = [&](Value tensor, int64_t reads) {
      int64_t size = volume(axesOf(tensor));
      return hasAll(axesOf(tensor), rows) && (size == volume(rows) || reads <= kMostRepeats * size);
    };
    auto canRead = [&](Value leaf) {
      return getProducer(leaf) != &group ||
             (leaf == getViewed(leaf) && !recipe.indexed.contains(leaf) &&
              canReread(leaf, volume(getDomain(anchor))));
    };
    bool staysInRows =
        llvm::all_of(recipe.leaves, canRead) &&
        llvm::all_of(group.reread, [&](auto read) { return canReread(read.first, read.second); });
    return staysInRows ? "" : "it reads that result across rows, or through a view";
  }

  Group &chooseGroup(Operation *anchor, const Recipe &recipe) {
    auto relatives = findRelatives(anchor, recipe).takeVector();
    llvm::stable_sort(relatives, [](auto a, auto b) { return a.second > b.second; });
    std::optional<FusionGroup::Miss> closest;
    for (auto [group, shared] : relatives) {
      StringRef obstacle = findObstacle(anchor, recipe, *group, shared);
      if (obstacle.empty())
        return *group;
      if (!closest && shared * kLeastSharedPart >= volume(getDomain(anchor)))
        closest = {group->place->getLoc(), obstacle};
    }
    groups.emplace_back().miss = closest;
    return groups.back();
  }

  void addAnchor(Operation *anchor) {
    Recipe recipe = anchors.getRecipe(anchor);
    Bound bound = getBound(anchor);
    if (bound)
      recipe.leaves.insert(bound.extent);
    Group &group = chooseGroup(anchor, recipe);

    if (!group.place)
      group.heavyOpsBefore = heavyOps;
    // The later a kernel runs, the likelier it is to be the last reader of an input to overwrite.
    if (!group.isPinned)
      group.place = anchor;
    for (Value leaf : recipe.leaves) {
      Group *producer = getProducer(leaf);
      if (producer == &group)
        group.reread[leaf] = std::max(group.reread[leaf], volume(getDomain(anchor)));
      else
        group.inputs.insert(leaf);
      if (producer && producer != &group)
        producer->isPinned = true;
      lastReader[leaf] = &group;
    }
    group.anchors.push_back(anchor);
    group.ops.insert_range(recipe.ops);
    group.bound = bound;
    group.rows = chooseRows(group.anchors, bound);
    groupOf[anchor] = &group;
  }

  Anchors anchors;
  const Bounds &bounds;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
  DenseMap<Value, Group *> lastReader;
  DenseMap<Attribute, Value> loads;
  int64_t heavyOps = 0;
};

} // namespace

std::vector<FusionGroup> findFusionGroups(EntryOp entry, const Bounds &bounds) {
  return Grouper(entry, bounds).takeGroups();
}

} // namespace eve
