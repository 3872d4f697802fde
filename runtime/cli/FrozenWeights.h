// With --save trained, frozen tensors stay in the run's starting weights.
#pragma once

#include "runtime/cli/Command.h"
#include "runtime/run/Frozen.h"

namespace eve::runtime {

/// Those that the run takes from `weights` as they are, so that its saves may leave them out.
Frozen chooseFrozen(Invocation &call, const Path &weights, bool appliesInitRules);

/// What a save of `weights` left out, if anything. Fails unless the starting weights still have
/// the same values. If those have gone, it looks in what `findMoved` returns.
std::optional<Frozen> findFrozen(Invocation &call, const Path &weights,
                                 const std::function<Path()> &findMoved = nullptr);

/// As `openWeights`, and with what the save left out. `frozen` is read from it, unless it is given.
std::unique_ptr<TensorReader> openWholeWeights(const Invocation &call, const Path &weights,
                                               std::optional<Frozen> frozen = std::nullopt);

} // namespace eve::runtime
