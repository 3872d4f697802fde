// Other programs' names for eve's flags.
#pragma once

#include "tools/run/Vocabulary.h"

namespace eve::run {

/// Puts `flags` into eve's words: by the model's `flag` lines, and then by a table of what training
/// scripts commonly say. Refuses a flag that is still unknown. Returns the defaults that they
/// imply.
Flags respell(Flags &flags, const dsl::Outline &outline, const Vocabulary &vocabulary,
              Console &console);

/// The table, for --help.
std::string describeSpellings();

} // namespace eve::run
