#include "compiler/driver/Ledger.h"

#include "compiler/analysis/Arithmetic.h"
#include "compiler/analysis/Backward.h"
#include "compiler/analysis/Layouts.h"
#include "compiler/analysis/Lifetimes.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve {

Cost &Cost::operator+=(const Cost &other) {
  launches += other.launches;
  flops += other.flops;
  repeatedFlops += other.repeatedFlops;
  movedBytes += other.movedBytes;
  collectives += other.collectives;
  seconds += other.seconds;
  peakBytes += other.peakBytes;
  return *this;
}

/// Of a table, only the rows that a kernel picks.
static int64_t countTouched(Value tensor) {
  int64_t all = volume(axesOf(tensor));
  Operation *op = tensor.getDefiningOp();
  if (auto scatter = dyn_cast_if_present<ScatterAddOp>(op))
    return std::min(all, volume(axesOf(scatter.getUpdates())));
  if (op || !tensor.hasOneUse())
    return all;
  OpOperand &use = *tensor.use_begin();
  if (auto fusion = dyn_cast<FusionOp>(use.getOwner()); fusion && tensor != fusion.getExtent())
    return countTouched(fusion.getBody()->getArgument(use.getOperandNumber()));
  if (auto gather = dyn_cast<GatherOp>(use.getOwner()); gather && use.getOperandNumber() == 0)
    return std::min(all, volume(axesOf(gather)));
  if (auto scatter = dyn_cast<ScatterAddOp>(use.getOwner());
      scatter && tensor == scatter.getAddend())
    return countTouched(scatter);
  return all;
}

static int64_t countMovedBytes(plan::KernelOp kernel) {
  Operation *op = kernel.getComputation();
  int64_t bytes = 0;
  for (ValueRange tensors : {ValueRange(op->getOperands()), ValueRange(op->getResults())})
    for (Value tensor : tensors)
      bytes += countTouched(tensor) * getLayout(tensor).getElementBytes();
  return bytes;
}

static Cost countLaunch(plan::LaunchOp launch, plan::KernelOp kernel, int64_t times,
                        std::optional<Roof> roof) {
  int64_t runs = times * launch.getInstanceCount();
  double flops = static_cast<double>(runs) * countFlops(kernel.getComputation());
  Cost cost{.launches = times, .movedBytes = runs * countMovedBytes(kernel)};
  (isRecomputed(launch.getLoc()) ? cost.repeatedFlops : cost.flops) = flops;
  if (roof)
    cost.seconds =
        std::max(flops / roof->flops, static_cast<double>(cost.movedBytes) / roof->bytes);
  return cost;
}

Ledger countCosts(ModuleOp plan, const runtime::Place &mesh, int64_t microSteps,
                  std::optional<Roof> roof) {
  Ledger ledger;
  auto getCost = [&](Operation *op) -> Cost & {
    return ledger[Source(op->getLoc()).ofAllLayers()];
  };
  SymbolTable symbols(plan);
  auto addEntry = [&](StringRef name, int64_t times) {
    auto entry = symbols.lookup<plan::EntryOp>(name);
    for (plan::LaunchOp launch : entry.getOps<plan::LaunchOp>())
      getCost(launch) +=
          countLaunch(launch, symbols.lookup<plan::KernelOp>(launch.getKernel()), times, roof);
    for (plan::CollectiveOp op : entry.getOps<plan::CollectiveOp>())
      if (mesh.getSize(static_cast<runtime::Group>(op.getGroup())) > 1)
        getCost(op).collectives += op.getOnlyWhenLast() ? 1 : times;
    return entry;
  };
  addEntry(abi::entry::kUpdate, 1);
  for (Lifetime life : findLiveAtPeak(addEntry(abi::entry::kMicroStep, microSteps)))
    getCost(life.alloc).peakBytes += life.alloc.getBytesAttr().getInt();
  return ledger;
}

Cost addUp(const Ledger &ledger) {
  Cost total;
  for (const Cost &cost : llvm::make_second_range(ledger))
    total += cost;
  return total;
}

} // namespace eve
