// The files beside a published model's weights: its configs and its tokenizer. A run keeps a copy
// of those that it started from, so that its export has them.
#pragma once

#include "runtime/support/File.h"
#include "runtime/support/ModelFiles.h"

#include <vector>

namespace eve::runtime {

/// Those of `weights`, which `findWeights` gave, or of the model that its run started from.
std::vector<Path> findCompanions(const Path &weights);
/// Replaces the copies that a run has.
void keepCompanions(std::span<const Path> files, const Path &run);
void copyInto(const Path &file, const Path &folder);

} // namespace eve::runtime
