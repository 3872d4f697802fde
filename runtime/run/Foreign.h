// Finds the checkpoints that a PyTorch script has left.
#pragma once

#include "runtime/support/Console.h"
#include "runtime/support/File.h"

#include <optional>

namespace eve::runtime {

/// Fails unless `file` holds weights and an optimizer.
void checkForeignCheckpoint(const Path &file);

/// The one with the most steps among the .pt and .pth files of `folders`. Warns of each that cannot
/// be read, and fails if that leaves none.
std::optional<Path> findForeignCheckpoint(std::span<const Path> folders, Console &console);

} // namespace eve::runtime
