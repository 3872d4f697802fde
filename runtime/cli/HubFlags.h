#pragma once

#include "runtime/cli/Command.h"

namespace eve::runtime {

/// Gives each id on the hub among the flags its commit: the one in `remembered` if that has the
/// same id, and otherwise the one that it stands for now. All ranks call it, and only the leader
/// asks.
void pinHubIds(Invocation &call, const Arguments::Values &remembered = {});

} // namespace eve::runtime
