#pragma once

#include "runtime/cli/Command.h"

namespace eve::runtime {

/// What --data takes, as the end of a sentence.
std::string describeDataFiles(const program::Program &program);
/// Those that say how sources are read, for any command that has some.
FlagGroup getReadingFlags();
/// The same, with those that only some models have.
FlagGroup getReadingFlags(const program::Program &program);
FlagGroup getDataFlags(const program::Program &program);
FlagGroup getValidationFlags();

} // namespace eve::runtime
