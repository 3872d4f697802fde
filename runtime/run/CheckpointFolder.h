// A folder of checkpoints. It may hold other things too, which nothing here touches.
#pragma once

#include "runtime/support/File.h"

#include <map>
#include <optional>

namespace eve::runtime {

/// Where ranks put what the leader is to look at.
inline constexpr std::string_view kScratchFolder = "ranks.partial";

/// One spelling for each folder, whether it exists or not.
Path resolveFolder(const Path &folder);
/// False if either is missing.
bool isSamePlace(const Path &one, const Path &other);

Path getStepPath(const Path &folder, int64_t step);
/// The step of a checkpoint, going by its name.
std::optional<int64_t> parseStep(const Path &checkpoint);

/// By step, whole or not.
std::map<int64_t, Path> listSteps(const Path &folder);
/// Fails if something else has the name of a checkpoint after `step`.
void refuseObstacles(const Path &folder, int64_t step);
[[noreturn]] void refuseStranger(const Path &checkpoint, const Path &run);
/// Removes what saves that never ended have left.
void removePartialSteps(const Path &folder);

/// Renames it to a name that is free, which it returns.
Path setAside(const Path &path, std::string_view suffix);
void removeCheckpoint(const Path &checkpoint);

} // namespace eve::runtime
