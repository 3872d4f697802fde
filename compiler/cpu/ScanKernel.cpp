// A scan: a task for each independent state, which stays in the first-level cache. A sweep takes a
// strip of a few vectors at a time through all the outer axes. So what the outer axes do not change
// stays in registers, and so do sums across them.
#include "compiler/codegen/Elementwise.h"
#include "compiler/codegen/ScanEmitter.h"
#include "compiler/cpu/Kernels.h"

using namespace mlir;

namespace eve::cpu {
namespace {

class CpuScan : public ScanEmitter {
public:
  CpuScan(KernelBuilder &kernel, Task &task, ScanOpInterface op)
      : ScanEmitter(task.e, op, task.tensors), kernel(kernel), scratch(task.scratch),
        width(kernel.target.lanes * kernel.target.registers / kStripsInRegisters) {}

private:
  /// For a few operands and sums, and what is being computed.
  static constexpr int64_t kStripsInRegisters = 8;

  TensorRef allocate(ViewType view) override {
    return {scratch + kernel.reserveScratch(view.getSpanBytes() / kWordBytes), view};
  }

  void sweep(const Work &work) override {
    RowEvaluator values = work.createEvaluator();
    if (work.axes.empty())
      return sweepStrip(work, values);
    for (ReduceOp op : work.reductions) {
      if (comesInParts(work, op)) {
        TensorRef total = values.getMemory(op);
        forEachVector(e, {}, total.view.getAxes(), width, [&](const Point &point) {
          total.store(point, getIdentity(op.getReduction()));
        });
      }
    }
    forEachVector(e, {}, work.axes.back(), width, [&](const Point &strip) {
      values.enter(strip, [&] { sweepStrip(work, values); });
    });
  }

  static AxesRef getOuter(const Work &work) {
    return work.axes.empty() ? work.axes : work.axes.drop_back();
  }
  static bool staysInRegisters(const Work &work, ReduceOp op) {
    return hasAll(op.getAxes(), getOuter(work));
  }
  static bool crossesLanes(const Work &work, ReduceOp op) {
    return !work.axes.empty() && hasAll(op.getAxes(), work.axes.back());
  }
  /// Whether an element of the result is written more than once.
  bool comesInParts(const Work &work, ReduceOp op) const {
    return (crossesLanes(work, op) && work.axes.back().getSize() > width) ||
           (!staysInRegisters(work, op) && hasAny(op.getAxes(), getOuter(work)));
  }

  void deliver(const Work &work, RowEvaluator &values, ReduceOp op, Expr part) {
    const Point &point = values.getPoint();
    TensorRef total = values.getMemory(op);
    part = e.floats(part, point.lanes);
    if (crossesLanes(work, op))
      part = combineLanes(op.getReduction(), part);
    total.store(point, comesInParts(work, op) ? combine(op.getReduction(), total.load(point), part)
                                              : part);
  }

  void sweepStrip(const Work &work, RowEvaluator &values) {
    Point strip = values.getPoint();
    SmallVector<ReduceOp> held, others;
    Exprs initial;
    for (ReduceOp op : work.reductions)
      (staysInRegisters(work, op) ? held : others).push_back(op);
    for (ReduceOp op : held)
      initial.push_back(e.floats(getIdentity(op.getReduction()), strip.lanes));

    AxesRef outer = getOuter(work);
    Exprs totals = e.fold(0, volume(outer), 1, initial, [&](Expr row, Exprs partial) {
      values.enter(strip.withElement(outer, row), [&] {
        for (auto [op, total] : llvm::zip_equal(held, partial))
          total = values.accumulate(op, total);
        for (ReduceOp op : others)
          deliver(work, values, op, values.evaluate(op.getInput()));
        work.store(values);
      });
      return partial;
    });
    for (auto [op, total] : llvm::zip_equal(held, totals))
      deliver(work, values, op, total);
  }

  KernelBuilder &kernel;
  Expr scratch;
  /// Of a strip, in elements.
  int64_t width;
};

} // namespace

void buildKernel(KernelBuilder &kernel, ScanOpInterface op) {
  int64_t states = volume(getMappedAxes(op)), workPerStep = 1;
  for (Operation &inner : op.getBodyRegion().front().without_terminator())
    workPerStep += volume(axesOf(inner.getResult(0)));
  int64_t work = states * op.getAxis().getSize() * workPerStep;
  kernel.addPhase([&](int64_t threads) { return countTasks(states, work, threads); },
                  [&](Task &task) {
                    task.forShare(states,
                                  [&](Expr state) { CpuScan(kernel, task, op).emit(state); });
                  });
}

} // namespace eve::cpu
