#include "compiler/analysis/Lifetimes.h"
#include "compiler/passes/Passes.h"

using namespace mlir;

namespace eve {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "compiler/passes/Passes.h.inc"

namespace {

struct Temporary : Lifetime {
  int64_t bytes;
  int64_t offset = 0;
};

} // namespace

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
      SmallVector<Temporary> temporaries;
      for (Lifetime life : findLifetimes(entry))
        temporaries.push_back(
            {life, static_cast<int64_t>(llvm::alignTo(life.alloc.getBytes(), alignment))});
      entry.setArena(pack(temporaries));
      for (Temporary &temporary : temporaries)
        temporary.alloc.setOffset(temporary.offset);
    }
  }
};

} // namespace
} // namespace eve
