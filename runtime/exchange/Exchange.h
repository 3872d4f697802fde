// What a model's text says about other programs' files.
#pragma once

#include "runtime/program/Queries.h"
#include "runtime/program/exchange.pb.h"
#include "runtime/support/Console.h"

#include <set>

namespace eve::runtime {

program::Exchange getExchange(const program::Program &program);

/// The variables that wrappers add: all, or only those that an export folds away.
std::set<std::string> getAddedVariables(const program::Exchange &exchange, bool onlyMerged = false);

/// Warns if a run that starts from no file has weights that are meant to come from one.
void warnOfRandomStart(const program::Program &program, Console &console);

} // namespace eve::runtime
