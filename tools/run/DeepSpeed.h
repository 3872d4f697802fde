#pragma once

#include "tools/run/Vocabulary.h"

namespace eve::run {

/// Adds to `flags` what the DeepSpeed config at `path` says and they do not, and notes each key
/// that has no effect. `dataRanks` take different rows.
void applyDeepSpeed(const Path &path, int64_t dataRanks, const Vocabulary &vocabulary, Flags &flags,
                    Console &console);

} // namespace eve::run
