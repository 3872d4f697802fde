#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/data/BatchSource.h"
#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"

#include <functional>
#include <optional>

namespace eve::runtime {

struct Evaluation {
  /// The mean over the scored targets of all data ranks.
  double loss = 0;
  int64_t tokens = 0;
};

/// Runs through `data` and winds it back. `report` hears the number of targets done after each
/// batch. Empty if an interrupt cut it short.
std::optional<Evaluation> evaluate(const program::Program &program, Device &device,
                                   BatchSource &data, Team &team,
                                   const std::function<void(int64_t)> &report);

} // namespace eve::runtime
