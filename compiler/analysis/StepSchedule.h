#pragma once

#include "compiler/analysis/RowSchedule.h"
#include "dialects/eve/Scan.h"

namespace eve {

/// The order in which a scan's kernel visits and stores the axes of its body, outermost first. The
/// operands must have their layouts.
Axes getStepOrder(ScanOpInterface scan);

/// The sweeps that take one step of a scan, on any target. As in a row, values are computed where
/// they are needed. Only reductions and *kept* values reach memory, which is the task's own. A new
/// state is written in the last sweep that reads the old one, so it can take its place.
class StepSchedule {
public:
  /// A value that is read at other positions than its own, or that costs too much to repeat.
  struct Kept {
    mlir::Value value;
    /// A `regroup` or an `unbind` that is a view of the memory, or else null.
    mlir::Operation *view;
  };

  /// `states` are the arguments whose new values `step` yields first.
  StepSchedule(mlir::Region &step, mlir::ValueRange states, AxesRef order);

  /// Their `stores` count the yielded values, and then the kept ones.
  llvm::ArrayRef<Sweep> getSweeps() const { return sweeps; }
  llvm::ArrayRef<Kept> getKept() const { return kept; }

private:
  struct Facts {
    /// The first round of sweeps in which the value can be computed.
    int ready = 0;
    /// The first in which it can be read from memory, if any.
    std::optional<int> inMemory;
    /// Of computing it from what is in memory.
    int64_t cost = 0;
    bool readsState = false;
  };

  void schedule(mlir::Operation *op);
  /// The sweep in which to compute `value`.
  Sweep &place(mlir::Value value, int round);
  /// Gives the round after the one that writes it.
  int keep(mlir::Value value, mlir::Operation *view = nullptr);

  Axes order;
  size_t yielded;
  llvm::DenseMap<mlir::Value, Facts> facts;
  std::map<int, llvm::SmallVector<Sweep>> rounds;
  /// The last round in which an old state is read.
  int lastRead = 0;
  llvm::SmallVector<Sweep> sweeps;
  llvm::SmallVector<Kept> kept;
};

} // namespace eve
