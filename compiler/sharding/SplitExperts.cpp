#include "compiler/sharding/Passes.h"

using namespace mlir;

namespace eve::sharding {

#define GEN_PASS_DEF_SPLITEXPERTSPASS
#include "compiler/sharding/Passes.h.inc"

namespace {

struct SplitExpertsPass : impl::SplitExpertsPassBase<SplitExpertsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (ranks == 1)
      return;
    emitError(getOperation().getLoc(), "splitting over 'ep' is not supported yet");
    signalPassFailure();
  }
};

} // namespace
} // namespace eve::sharding
