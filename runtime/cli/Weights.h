// From --init-from to weights on a device.
#pragma once

#include "runtime/cli/Command.h"
#include "runtime/device/Device.h"
#include "runtime/exchange/Import.h"
#include "runtime/support/File.h"

namespace eve::runtime {

/// `weights` is what `findWeights` gave. An adapter comes with its base.
Import openImport(const Invocation &call, const Path &weights, bool appliesInitRules);

/// Warns if the config.json beside `weights` has values that the model was not compiled with.
void warnOfOtherConfig(const Invocation &call, const Path &weights);

/// Those of `init_added` and `init_loaded` that `loadWeights` may run.
std::vector<std::string_view> getLoadingEntries(const program::Program &program,
                                                bool appliesInitRules);
/// Gives each rank its part of the weights, and starts what they may lack.
void loadWeights(Invocation &call, const Path &weights, Device &device, bool appliesInitRules);

} // namespace eve::runtime
