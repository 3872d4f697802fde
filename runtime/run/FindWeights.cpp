// From what --init-from names to a file of weights.
#include "runtime/run/RunFolder.h"

namespace eve::runtime {

namespace fs = std::filesystem;

static FoundWeights getWeights(const Checkpoint &checkpoint) {
  return {checkpoint.getWeightsPath(), checkpoint.record.settings};
}

static FoundWeights searchForWeights(const Path &path, Console &console,
                                     const DamageFinder &inspect) {
  bool isFolder = fs::is_directory(path);
  if (isFolder && isCheckpoint(path)) {
    if (std::optional<std::string> damage = inspect(path))
      fail("the checkpoint {} is damaged: {}. Name another, or the run's folder", path.string(),
           *damage);
    return getWeights(openCheckpoint(path));
  }

  RunFolder run = isFolder ? RunFolder::open(path) : RunFolder(path.parent_path());
  if (!isFolder && path.filename() != kWeightsFile)
    return {path};
  if (isFolder && !(run.isFinished() && fs::exists(run.getWeightsPath())))
    if (std::optional<Checkpoint> checkpoint = run.findNewestCheckpoint(console, inspect))
      return getWeights(*checkpoint);
  std::optional<Path> file = isFolder ? findWeightsFile(run.getPath()) : path;
  if (!file)
    fail("{} has no {} and no checkpoint. Name a file of weights, a Hugging Face folder, or a run "
         "that has saved",
         path.string(), kWeightsFile);
  std::optional<Record> record = run.readRecord();
  return {*file, record ? std::optional(record->settings) : std::nullopt};
}

FoundWeights findWeights(const Path &path, Console &console, Team &team) {
  FoundWeights found;
  searchCheckpoints(
      team, [&](const DamageFinder &inspect) { found = searchForWeights(path, console, inspect); });
  found.file = team.tell([&] { return found.file.string(); });
  std::string record =
      team.tell([&] { return found.settings ? formatRecord({*found.settings}) : ""; });
  if (!record.empty())
    found.settings = parseRecord(record).settings;
  return found;
}

} // namespace eve::runtime
