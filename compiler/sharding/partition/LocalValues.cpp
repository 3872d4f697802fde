#include "compiler/sharding/partition/LocalValues.h"

using namespace mlir;

namespace eve::sharding {

/// How many ops back a value is computed again rather than cut or gathered. Each step of the search
/// for a smaller gather multiplies its time.
constexpr int kDeepestCut = 32, kDeepestGather = 2;

void LocalValues::define(Value value, Sharding sharding, Value local) {
  versions[value].emplace_back(sharding, local);
}

Value LocalValues::find(Value value, Sharding sharding) const {
  for (auto [known, local] : versions.at(value))
    if (known == sharding)
      return local;
  return {};
}

Cost LocalValues::getTraffic(Value value, Sharding from, Sharding to) const {
  auto elements = static_cast<double>(volume(axesOf(value)));
  if (from == to || from.isWhole())
    return {};
  if (from.isPartial()) // An all-reduce is a reduce-scatter and a gather.
    return {.other = to.isSplit() ? elements : 2 * elements};
  return from.axis == sequence ? Cost{.other = elements} : Cost{.undoingSplits = elements};
}

LocalValues::Version LocalValues::findCheapestSource(Value value, Sharding to) const {
  return *llvm::min_element(versions.at(value), [&](Version a, Version b) {
    return getTraffic(value, a.first, to) < getTraffic(value, b.first, to);
  });
}

/// A way to compute a cheap value again that beats resharding it. So a rank never makes a whole
/// tensor of zeros or random numbers to keep a part, nor gathers what a broadcast has repeated.
std::optional<Way> LocalValues::findRerun(Value value, Sharding to, int depth) const {
  Operation *op = value.getDefiningOp();
  if (!isa<MapOp, BroadcastOp, IotaOp, RandomOp, GatherOp>(op))
    return std::nullopt;
  if (to.isSplit() && getSharding(value).isWhole() && depth < kDeepestCut) {
    std::optional<Way> way = findSplitWay(op, to.axis, ranks);
    return way && way->results.front() == to ? way : std::nullopt;
  }
  if (!to.isWhole() || !getSharding(value).isSplit() || depth >= kDeepestGather)
    return std::nullopt;
  Way way = getWholeWay(op);
  Cost gather = getTraffic(value, findCheapestSource(value, to).first, to);
  return getCost(op, way, depth + 1) < gather ? std::optional(way) : std::nullopt;
}

Cost LocalValues::getCost(Operation *op, const Way &way, int depth) const {
  Cost total;
  for (auto [operand, to] : llvm::zip_equal(op->getOperands(), way.operands)) {
    Cost direct = getTraffic(operand, findCheapestSource(operand, to).first, to);
    std::optional<Way> rerun = direct == Cost() ? std::nullopt : findRerun(operand, to, depth);
    total += rerun ? getCost(operand.getDefiningOp(), *rerun, depth + 1) : direct;
  }
  return total;
}

Value LocalValues::get(Value value, Sharding sharding, int depth) {
  if (Value known = find(value, sharding))
    return known;
  if (std::optional<Way> rerun = findRerun(value, sharding, depth)) {
    run(value.getDefiningOp(), *rerun, depth + 1);
    return find(value, sharding);
  }
  auto [from, local] = findCheapestSource(value, sharding);
  if (from.isSplit() && !sharding.isWhole()) {
    from = Sharding::whole();
    local = get(value, from, depth);
  }
  Value resharded = builder.reshard(local, from, sharding);
  define(value, sharding, resharded);
  return resharded;
}

void LocalValues::run(Operation *op, const Way &way, int depth) {
  SmallVector<Value> operands;
  for (auto [operand, sharding] : llvm::zip_equal(op->getOperands(), way.operands))
    operands.push_back(get(operand, sharding, depth));
  for (auto [result, sharding, local] :
       llvm::zip_equal(op->getResults(), way.results, buildLocally(builder, op, way, operands)))
    define(result, sharding, local);
}

} // namespace eve::sharding
