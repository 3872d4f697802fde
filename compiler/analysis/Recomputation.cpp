#include "compiler/analysis/Recomputation.h"

#include "compiler/analysis/Anchors.h"
#include "compiler/analysis/Arithmetic.h"
#include "compiler/analysis/FlowNetwork.h"
#include "dialects/eve/Precision.h"

using namespace mlir;

namespace eve {

/// Of an element's trip through memory, in additions.
constexpr int64_t kTripCost = 16;
/// For each element that a scan or a collective gives: as much as in a deep dot.
constexpr int64_t kHeavyCost = 2048;
/// A kernel may add up more terms than this in another order than the first did, and what is then
/// compared with a saved value would no longer equal it.
constexpr int64_t kMostTerms = 16;

static int64_t countElements(Operation *op) {
  return llvm::sum_of(llvm::map_range(op->getResults(), [](Value v) { return volume(axesOf(v)); }));
}

/// In additions. Empty if the op must not run again.
static std::optional<int64_t> getRerunCost(Operation *op) {
  int64_t elements = countElements(op);
  if (isView(op))
    return 0;
  // A bound or a route is known by the very value that gives it.
  if (llvm::any_of(op->getResults(), [](Value v) { return elementOf(v).isInteger(32); }))
    return std::nullopt;
  if (isAssembly(op))
    return elements;
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    int64_t terms = volume(reduce.getAxes());
    return terms > kMostTerms ? std::nullopt : std::optional(elements * (terms + kTripCost));
  }
  if (isFusible(op))
    return elements * (getCost(op) + (llvm::all_of(op->getUsers(), isFusible) ? 0 : kTripCost));
  if (isMatrixProduct(op))
    return elements * kTripCost + static_cast<int64_t>(countFlops(op) / 2);
  if (isa<ScanOp, AllGatherOp>(op))
    return elements * kHeavyCost;
  return std::nullopt;
}

static int64_t getSavedBytes(Value tensor) {
  if (tensor.getDefiningOp<LoadOp>())
    return 0;
  return volume(axesOf(tensor)) * (isRounding(tensor.getDefiningOp()) ? 2 : 4);
}

namespace {

/// An op runs again if it lies on the sink's side of the cut. Its edge from the source then costs
/// its work. Otherwise, the edge to each result that the sink's side reads costs that result's
/// bytes.
class SavingProblem {
public:
  SavingProblem(const ForwardPass &forward, Prices prices) : forward(forward), prices(prices) {
    for (Operation *op : forward.getOps())
      nodes[op] = network.addNode();
    for (Operation *op : forward.getOps()) {
      network.addEdge(FlowNetwork::kSource, nodes[op],
                      getRerunCost(op).value_or(FlowNetwork::kUnlimited));
      for (Value result : op->getResults())
        addValue(result);
    }
  }

  DenseSet<Operation *> solve() {
    llvm::BitVector runsAgain = network.cut();
    DenseSet<Operation *> chosen;
    for (auto [op, node] : nodes)
      if (runsAgain[node])
        chosen.insert(op);
    return chosen;
  }

private:
  int64_t getPrice(Operation *op) const {
    std::optional<int64_t> layer = forward.getLayer(op);
    if (!layer)
      return std::min(prices.usual, Prices::kLow);
    return *layer < prices.dearerLayers ? 2 * prices.usual : prices.usual;
  }

  void addValue(Value tensor) {
    Operation *op = tensor.getDefiningOp(), *owner = getViewed(tensor).getDefiningOp();
    FlowNetwork::Node saved = network.addNode();
    // A view holds on to all that it is a part of.
    network.addEdge(nodes[op], saved,
                    isView(op) ? FlowNetwork::kUnlimited : getSavedBytes(tensor) * getPrice(op));
    for (Operation *user : tensor.getUsers()) {
      if (!forward.contains(user)) {
        network.addEdge(saved, FlowNetwork::kSink, FlowNetwork::kUnlimited);
        continue;
      }
      network.addEdge(saved, nodes[user], FlowNetwork::kUnlimited);
      if (forward.getLayer(user) != forward.getLayer(owner))
        network.addEdge(FlowNetwork::kSource, nodes[owner], FlowNetwork::kUnlimited);
    }
  }

  const ForwardPass &forward;
  Prices prices;
  FlowNetwork network;
  DenseMap<Operation *, FlowNetwork::Node> nodes;
};

} // namespace

DenseSet<Operation *> chooseRecomputed(const ForwardPass &forward, Prices prices) {
  return SavingProblem(forward, prices).solve();
}

} // namespace eve
