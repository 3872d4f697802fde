// What a run tells those who watch it.
#pragma once

#include "runtime/cli/TrainData.h"
#include "runtime/train/Trainer.h"

namespace eve::runtime {

FlagGroup getWatchingFlags();

/// Prints the header of a run that goes on after `step`, and warns of what is likely a mistake.
void announce(const Invocation &call, const TrainingPlan &plan, const TrainingData &data,
              const Device &device, int64_t step);

} // namespace eve::runtime
