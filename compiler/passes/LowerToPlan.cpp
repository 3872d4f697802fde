#include "compiler/analysis/Bounds.h"
#include "compiler/analysis/BufferAssignment.h"
#include "compiler/passes/Passes.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_LOWERTOPLANPASS
#include "compiler/passes/Passes.h.inc"

namespace {

/// Holds one kernel for each distinct computation and signature.
class KernelTable {
public:
  explicit KernelTable(ModuleOp module) : symbols(module) {}

  /// A new kernel goes before `entry`.
  plan::KernelOp get(Operation *computation, FunctionType signature, Operation *entry) {
    OwningOpRef<plan::KernelOp> kernel = outline(computation, signature);
    SmallVector<plan::KernelOp> &similar = kernels[{signature, hash(computation)}];
    for (plan::KernelOp known : similar)
      if (OperationEquivalence::isRegionEquivalentTo(&known.getBodyRegion(),
                                                     &kernel->getBodyRegion(),
                                                     OperationEquivalence::IgnoreLocations))
        return known;
    StringRef kind = computation->getName().stripDialect();
    kernel->setSymName((kind + "_" + Twine(counts[kind]++)).str());
    symbols.insert(*kernel, entry->getIterator());
    return similar.emplace_back(kernel.release());
  }

private:
  static OwningOpRef<plan::KernelOp> outline(Operation *computation, FunctionType signature) {
    OpBuilder builder(computation->getContext());
    auto kernel = plan::KernelOp::create(builder, computation->getLoc(), "", signature);
    Block *body = builder.createBlock(&kernel.getBodyRegion());
    Operation *copy = builder.clone(*computation);
    copy->removeDiscardableAttr(plan::PlanDialect::kLayoutAttr);
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(body->addArgument(operand.get().getType(), operand.get().getLoc()));
    return kernel;
  }

  static llvm::hash_code hash(Operation *computation) {
    llvm::hash_code code{};
    computation->walk([&](Operation *op) {
      code = llvm::hash_combine(code, op->getName(), op->hashProperties());
    });
    return code;
  }

  SymbolTable symbols;
  DenseMap<std::pair<Type, llvm::hash_code>, SmallVector<plan::KernelOp>> kernels;
  llvm::StringMap<unsigned> counts;
};

class EntryLowering {
public:
  EntryLowering(EntryOp entry, KernelTable &kernels)
      : entry(entry), kernels(kernels), assignment(entry), builder(entry.getLoc(), entry) {}

  void run() {
    builder.setInsertionPointAfter(entry);
    auto lowered = plan::EntryOp::create(builder, entry.getSymName(), /*arena=*/nullptr);
    builder.createBlock(&lowered.getBodyRegion());
    for (Operation &op : *entry.getBody())
      if (!isView(&op) && !isAssembly(&op) && !isa<LoadOp, StoreOp, ConstantOp>(op))
        lower(&op);
    for (StoreOp store : entry.getOps<StoreOp>())
      finishStore(store);
    entry.erase();
  }

private:
  using Place = BufferAssignment::Place;

  Value createBuffer(const BufferAssignment::Buffer &buffer) {
    if (!buffer.source)
      return plan::AllocOp::create(builder, buffer.bytes, /*offset=*/nullptr);
    if (auto variable = dyn_cast<FlatSymbolRefAttr>(buffer.source))
      return plan::VariableOp::create(builder, variable);
    return plan::ConstantOp::create(builder, buffer.source);
  }

  Value getView(Place place, ViewType layout) {
    Value &buffer = buffers[place.buffer];
    if (!buffer)
      buffer = createBuffer(assignment.getBuffer(place));
    Value &view = views[{buffer, place.offset, place.share, layout}];
    if (!view)
      view = plan::ViewOp::create(builder, layout, buffer, place.offset, place.share);
    return view;
  }

  SmallVector<Value> getViews(ValueRange tensors) {
    return llvm::map_to_vector(tensors, [&](Value tensor) {
      return getView(assignment.getPlace(tensor), getLayout(tensor));
    });
  }

  void launch(Operation *computation, ValueRange inputs, ValueRange outputs) {
    FunctionType signature = builder.getFunctionType(inputs.getTypes(), outputs.getTypes());
    plan::KernelOp kernel = kernels.get(computation, signature, entry);
    plan::LaunchOp::create(builder, kernel.getSymName(), inputs, outputs, /*instances=*/nullptr);
  }

  void lowerCollective(CollectiveOpInterface op, ValueRange inputs, ValueRange outputs) {
    using Kind = plan::CollectiveKind;
    if (auto exchange = dyn_cast<AllToAllOp>(*op)) {
      auto command =
          plan::CollectiveOp::create(builder, Kind::AllToAll, op.getGroup(), inputs[0], outputs);
      command.getEndsMutable().assign(inputs[1]);
      return command.setReturns(exchange.returns());
    }
    Kind kind = TypeSwitch<Operation *, Kind>(op)
                    .Case([](AllReduceOp) { return Kind::AllReduce; })
                    .Case<AllGatherOp, GatherSharesOp>([](auto) { return Kind::AllGather; })
                    .Case<ReduceScatterOp, SumSharesOp>([](auto) { return Kind::ReduceScatter; });
    auto command = plan::CollectiveOp::create(builder, kind, op.getGroup(), inputs, outputs);
    command.setInShares(isa<GatherSharesOp, SumSharesOp>(op));
  }

  void lower(Operation *op) {
    builder.setLoc(op->getLoc());
    SmallVector<Value> inputs = getViews(op->getOperands()), outputs = getViews(op->getResults());
    if (auto collective = dyn_cast<CollectiveOpInterface>(op))
      lowerCollective(collective, inputs, outputs);
    else
      launch(op, inputs, outputs);
  }

  /// Copies a value that had to wait in a temporary, because its variable was still being read.
  void finishStore(StoreOp store) {
    Value value = store.getValue();
    Place variable = assignment.getVariable(store.getVariableAttr());
    if (assignment.getPlace(value) == variable)
      return;
    builder.setLoc(store.getLoc());
    ImplicitLocOpBuilder detached(store.getLoc(), store.getContext());
    AxesRef order = orderOf(value);
    Axes rows(order.empty() ? order : order.drop_back());
    Bound bound = getOwnBound(value.getDefiningOp());
    bool isBounded = bound && hasAll(axesOf(value), bound.axis);
    OwningOpRef<FusionOp> copy =
        FusionOp::create(detached, value.getType(), value, isBounded ? bound.extent : Value(),
                         isBounded ? unite(bound.axis, rows) : rows);
    Block *body = detached.createBlock(&copy->getBodyRegion(), {}, value.getType(), value.getLoc());
    YieldOp::create(detached, body->getArguments());
    SmallVector<Value> inputs = getViews(copy->getOperands());
    launch(*copy, inputs, getView(variable, getLayout(value)));
  }

  EntryOp entry;
  KernelTable &kernels;
  BufferAssignment assignment;
  ImplicitLocOpBuilder builder;
  DenseMap<unsigned, Value> buffers;
  DenseMap<std::tuple<Value, int64_t, Group, Type>, Value> views;
};

struct LowerToPlanPass : impl::LowerToPlanPassBase<LowerToPlanPass> {
  void runOnOperation() override {
    KernelTable kernels(getOperation());
    for (EntryOp entry : llvm::to_vector(getOperation().getOps<EntryOp>())) {
      if (failed(requireLayouts(entry)) || failed(requireFused(entry)))
        return signalPassFailure();
      EntryLowering(entry, kernels).run();
    }
  }

  static LogicalResult requireFused(EntryOp entry) {
    for (Operation &op : *entry.getBody())
      if (isFusible(&op))
        return op.emitOpError("is in no fusion: run -eve-fuse first");
    return success();
  }
};

} // namespace
} // namespace eve
