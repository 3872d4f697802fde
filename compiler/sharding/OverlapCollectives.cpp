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

static Operation *getCommandBefore(Operation *op) {
  Operation *earlier = op->getPrevNode();
  while (earlier && !isCommand(earlier))
    earlier = earlier->getPrevNode();
  return earlier;
}

/// The ops that name the commands' memory come along.
static void hoist(ArrayRef<Operation *> commands, Operation *before) {
  SmallPtrSet<Operation *, 8> needed(llvm::from_range, commands);
  SmallVector<Operation *> moving;
  for (Operation *op = commands.back(); op != before; op = op->getPrevNode()) {
    if (!needed.contains(op))
      continue;
    for (Value operand : op->getOperands())
      needed.insert(operand.getDefiningOp());
    moving.push_back(op);
  }
  for (Operation *op : llvm::reverse(moving))
    op->moveBefore(before);
}

/// Moves `op` up to the command that it must follow, if only a few launches lie between them.
static bool startEarly(CollectiveOp op) {
  Footprint footprint(op);
  Operation *passed = op;
  for (int count = 0; count <= kLongestMove; ++count) {
    Operation *earlier = getCommandBefore(passed);
    if (earlier && footprint.conflictsWith(earlier)) {
      hoist({op}, passed);
      return count > 0;
    }
    if (!isa_and_present<plan::LaunchOp>(earlier))
      break;
    passed = earlier;
  }
  return false;
}

/// For a collective that has nothing to overlap: it and its source go ahead of the launch before
/// them, if they can. So an input's gradient travels while the weight's is computed.
static void overtake(CollectiveOp op) {
  Footprint footprint(op);
  Operation *source = getCommandBefore(op);
  if (!isa_and_present<plan::LaunchOp>(source) || !footprint.conflictsWith(source))
    return;
  footprint.add(source);
  for (Operation *earlier = getCommandBefore(source); earlier && !footprint.conflictsWith(earlier);
       earlier = getCommandBefore(earlier))
    if (isa<plan::LaunchOp>(earlier))
      return hoist({source, op}, earlier);
}

static void startAllEarly(plan::EntryOp entry) {
  SmallVector<Operation *> commands = getCommands(entry);
  for (size_t index : llvm::seq(commands.size())) {
    auto op = dyn_cast<CollectiveOp>(commands[index]);
    if (op && !startEarly(op) && index + 1 < commands.size() &&
        Footprint(op).conflictsWith(commands[index + 1]))
      overtake(op);
  }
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
      startAllEarly(entry);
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
