#include "runtime/run/DiskSpace.h"

#include "runtime/support/Text.h"

#include <sys/stat.h>

namespace eve::runtime {
namespace {

bool isSameDisk(const Path &one, const Path &other) {
  struct stat first{}, second{};
  return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

void checkDisk(const Path &folder, const DiskNeeds &needs) {
  std::error_code unknown;
  std::filesystem::space_info space = std::filesystem::space(folder, unknown);
  if (unknown || space.capacity == 0)
    return;
  auto [weights, saves, each] = needs;
  auto free = static_cast<int64_t>(space.available);
  if (free >= weights && (free - weights) / std::max<int64_t>(each, 1) >= saves)
    return;
  std::vector<std::string> parts;
  if (weights > 0)
    parts.push_back(formatBytes(weights) + " for the weights");
  if (saves > 0)
    parts.push_back(fmt::format("{} of {}", formatCount(saves, "checkpoint"), formatBytes(each)));
  fail("not enough disk space in {}: the run needs {}, but {} is free. Free some, {}",
       folder.string(), fmt::join(parts, " and "), formatBytes(free),
       free >= weights ? "lower --keep, or name another disk with --ckpt-dir"
                       : "choose another --out, or see --save");
}

} // namespace

void checkDiskSpace(const RunFolder &folder, const DiskNeeds &needs) {
  const Path &out = folder.getPath();
  // The usual folder of checkpoints is made only by the first save.
  const Path &saves = exists(folder.getCheckpointsPath()) ? folder.getCheckpointsPath() : out;
  checkDisk(out, {.weightsBytes = needs.weightsBytes});
  checkDisk(saves, {isSameDisk(out, saves) ? needs.weightsBytes : 0, needs.checkpoints,
                    needs.bytesPerCheckpoint});
}

} // namespace eve::runtime
