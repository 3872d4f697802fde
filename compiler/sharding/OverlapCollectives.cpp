#include "compiler/analysis/Accesses.h"
#include "compiler/sharding/Passes.h"

#include <deque>

using namespace mlir;

namespace eve::sharding {

#define GEN_PASS_DEF_OVERLAPCOLLECTIVESPASS
#include "compiler/sharding/Passes.h.inc"

using plan::CollectiveOp;

/// Starting early lengthens the life of the outputs, so a collective passes only so many launches.
constexpr int kLongestMove = 4;

static SmallVector<Operation *> getCommands(plan::EntryOp entry) {
  return llvm::filter_to_vector(llvm::make_pointer_range(*entry.getBody()), isCommand);
}

static bool canShareBucket(CollectiveOp a, CollectiveOp b) {
  return !a.getTicket() && !b.getTicket() && a.getKind() == b.getKind() &&
         a.getGroup() == b.getGroup() && a.getEnds() == b.getEnds() &&
         a.getReturns() == b.getReturns() && a.getInShares() == b.getInShares() &&
         a.getOnlyWhenLast() == b.getOnlyWhenLast();
}

static void merge(ArrayRef<CollectiveOp> bucket) {
  if (bucket.size() < 2)
    return;
  SmallVector<Value> inputs, outputs;
  for (CollectiveOp op : bucket) {
    llvm::append_range(inputs, op.getInputs());
    llvm::append_range(outputs, op.getOutputs());
  }
  CollectiveOp last = bucket.back();
  last.getInputsMutable().assign(inputs);
  last.getOutputsMutable().assign(outputs);
  for (CollectiveOp op : bucket.drop_back())
    op.erase();
}

static void mergeNeighbours(plan::EntryOp entry) {
  SmallVector<CollectiveOp> bucket;
  Footprint footprint;
  for (Operation *command : getCommands(entry)) {
    auto op = dyn_cast<CollectiveOp>(command);
    if (!bucket.empty() &&
        (!op || !canShareBucket(bucket.back(), op) || footprint.conflictsWith(op))) {
      merge(std::exchange(bucket, {}));
      footprint = {};
    }
    if (op) {
      bucket.push_back(op);
      footprint.add(op);
    }
  }
  merge(bucket);
}

/// The command that `op` must follow, if only a few launches lie between them.
static Operation *findSource(CollectiveOp op) {
  Footprint footprint(op);
  int passed = 0;
  for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode()) {
    if (!isCommand(earlier))
      continue;
    if (footprint.conflictsWith(earlier))
      return passed > 0 ? earlier : nullptr;
    if (!isa<plan::LaunchOp>(earlier) || ++passed > kLongestMove)
      break;
  }
  return nullptr;
}

static void startEarly(CollectiveOp op) {
  Operation *source = findSource(op);
  if (!source)
    return;
  // The ops that name its memory come along.
  SmallPtrSet<Operation *, 8> needed{op};
  SmallVector<Operation *> moving;
  for (Operation *moved = op; moved != source; moved = moved->getPrevNode()) {
    if (!needed.contains(moved))
      continue;
    for (Value operand : moved->getOperands())
      needed.insert(operand.getDefiningOp());
    moving.push_back(moved);
  }
  for (Operation *moved : moving)
    moved->moveAfter(source);
}

namespace {

/// The collectives that no command has needed yet, oldest first.
class Flights {
public:
  void add(CollectiveOp op) { flights.push_back({op, Footprint(op), launches}); }
  void countLaunch() { ++launches; }

  /// Collectives end in order, so waiting for one frees the memory of those before it too.
  void waitBefore(Operation *command) {
    auto needed = llvm::find_if(llvm::reverse(flights), [&](const Flight &flight) {
      return flight.footprint.conflictsWith(command);
    });
    OpBuilder builder(command);
    waitForOldest(builder, flights.rend() - needed);
  }

  void waitForAll(OpBuilder builder) { waitForOldest(builder, std::ssize(flights)); }

private:
  struct Flight {
    CollectiveOp op;
    Footprint footprint;
    int64_t launchesBefore;
  };

  void waitForOldest(OpBuilder &builder, int64_t count) {
    for (; count > 0; --count, flights.pop_front())
      if (Flight &flight = flights.front(); launches > flight.launchesBefore)
        plan::WaitOp::create(builder, flight.op.getLoc(), moveToBackground(flight.op));
  }

  static Value moveToBackground(CollectiveOp op) {
    OpBuilder builder(op);
    auto started = CollectiveOp::create(builder, op.getLoc(), builder.getType<plan::TicketType>(),
                                        op->getOperands(), op.getProperties());
    op.erase();
    return started.getTicket();
  }

  std::deque<Flight> flights;
  int64_t launches = 0;
};

struct OverlapCollectivesPass : impl::OverlapCollectivesPassBase<OverlapCollectivesPass> {
  void runOnOperation() override {
    for (plan::EntryOp entry : getOperation().getOps<plan::EntryOp>()) {
      if (entry.getArena() || !entry.getOps<plan::WaitOp>().empty()) {
        entry.emitOpError("is scheduled already: overlap once, before -eve-plan-memory");
        return signalPassFailure();
      }
      mergeNeighbours(entry);
      for (CollectiveOp op : llvm::to_vector(entry.getOps<CollectiveOp>()))
        startEarly(op);
      waitLate(entry);
    }
  }

  static void waitLate(plan::EntryOp entry) {
    Flights flights;
    for (Operation *command : getCommands(entry)) {
      flights.waitBefore(command);
      if (auto op = dyn_cast<CollectiveOp>(command))
        flights.add(op);
      else
        flights.countLaunch();
    }
    flights.waitForAll(OpBuilder::atBlockEnd(entry.getBody()));
  }
};

} // namespace
} // namespace eve::sharding
