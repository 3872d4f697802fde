#pragma once

#include "runtime/run/Frozen.h"

namespace eve::runtime {

struct TrainingPlan {
  int64_t maxSteps = 1;
  /// The last step to take now. Below `maxSteps`, the run is left to be resumed.
  int64_t stopStep = 1;
  /// On each data rank.
  int64_t microSteps = 1;
  int64_t seed = 0;
  /// 0 for never.
  int64_t saveEvery = 0;
  /// 0 for all.
  int64_t keep = 0;
  /// Neither checkpoints nor the final weights.
  bool savesNothing = false;
  /// What both leave out.
  Frozen frozen = {};
  /// 0 for only at the end.
  int64_t validateEvery = 0;
  bool validateAtStart = false;
};

} // namespace eve::runtime
