#include "compiler/passes/Passes.h"
#include "dialects/plan/PlanOps.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "compiler/passes/Passes.h.inc"

namespace {

struct Temporary {
  plan::AllocOp alloc;
  int64_t bytes;
  /// The first and the last command that use it.
  int64_t first, last;
  int64_t offset = 0;
};

} // namespace

static SmallVector<Temporary> findLifetimes(plan::EntryOp entry, int64_t alignment) {
  DenseMap<Operation *, int64_t> times;
  for (auto [time, op] : llvm::enumerate(*entry.getBody()))
    times[&op] = static_cast<int64_t>(time);

  SmallVector<Temporary> temporaries;
  for (plan::AllocOp alloc : entry.getOps<plan::AllocOp>()) {
    auto bytes = static_cast<int64_t>(llvm::alignTo(alloc.getBytes(), alignment));
    Temporary &temporary = temporaries.emplace_back(Temporary{alloc, bytes, times.size(), -1});
    for (Operation *view : alloc->getUsers()) {
      for (Operation *command : view->getUsers()) {
        temporary.first = std::min(temporary.first, times.lookup(command));
        temporary.last = std::max(temporary.last, times.lookup(command));
        for (Operation *wait : command->getUsers())
          temporary.last = std::max(temporary.last, times.lookup(wait));
      }
    }
  }
  return temporaries;
}

/// Gives each temporary, largest first, the lowest offset that is free for all its life.
static int64_t pack(MutableArrayRef<Temporary> temporaries) {
  llvm::stable_sort(temporaries, [](auto &a, auto &b) { return a.bytes > b.bytes; });
  SmallVector<const Temporary *> byOffset;
  int64_t arena = 0;
  for (Temporary &next : temporaries) {
    for (const Temporary *placed : byOffset) {
      if (placed->offset >= next.offset + next.bytes)
        break;
      if (placed->first <= next.last && next.first <= placed->last)
        next.offset = std::max(next.offset, placed->offset + placed->bytes);
    }
    auto isBelow = [&](const Temporary *placed) { return placed->offset <= next.offset; };
    byOffset.insert(llvm::partition_point(byOffset, isBelow), &next);
    arena = std::max(arena, next.offset + next.bytes);
  }
  return arena;
}

namespace {

struct PlanMemoryPass : impl::PlanMemoryPassBase<PlanMemoryPass> {
  using Base::Base;

  void runOnOperation() override {
    for (plan::EntryOp entry : getOperation().getOps<plan::EntryOp>()) {
      SmallVector<Temporary> temporaries = findLifetimes(entry, alignment);
      entry.setArena(pack(temporaries));
      for (Temporary &temporary : temporaries)
        temporary.alloc.setOffset(temporary.offset);
    }
  }
};

} // namespace
} // namespace eve
