#pragma once

#include "runtime/cli/Command.h"

namespace eve::runtime {

/// What --data takes, as the end of a sentence.
std::string describeDataFiles(const program::Program &program);
FlagGroup getDataFlags(const program::Program &program);
FlagGroup getValidationFlags();

} // namespace eve::runtime
