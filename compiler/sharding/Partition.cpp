#include "compiler/sharding/Passes.h"

using namespace mlir;

namespace eve::sharding {

#define GEN_PASS_DEF_PARTITIONPASS
#include "compiler/sharding/Passes.h.inc"

namespace {

struct PartitionPass : impl::PartitionPassBase<PartitionPass> {
  using Base::Base;

  void runOnOperation() override {
    if (ranks == 1)
      return;
    emitError(getOperation().getLoc(), "splitting over 'tp' is not supported yet");
    signalPassFailure();
  }
};

} // namespace
} // namespace eve::sharding
