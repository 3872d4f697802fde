#include "runtime/run/RunFolder.h"

#include "runtime/support/Error.h"

#include <unistd.h>

#include <charconv>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStepPrefix = "step-";

/// The step of a folder that is named "step-", digits and `suffix`.
std::optional<int64_t> parseStep(const Path &folder, std::string_view suffix) {
  std::string name = folder.filename();
  if (!name.starts_with(kStepPrefix))
    return std::nullopt;
  int64_t step = 0;
  auto [rest, error] = std::from_chars(&name[kStepPrefix.size()], &name[name.size()], step);
  if (error != std::errc() || rest != suffix)
    return std::nullopt;
  return step;
}

std::map<int64_t, Path> listSteps(const Path &folder, std::string_view suffix) {
  std::map<int64_t, Path> steps;
  if (fs::is_directory(folder))
    for (const fs::directory_entry &entry : fs::directory_iterator(folder))
      if (std::optional<int64_t> step = parseStep(entry.path(), suffix))
        steps.emplace(*step, entry.path());
  return steps;
}

Path setAside(const Path &checkpoint) {
  Path aside = checkpoint.string() + ".abandoned";
  for (int copy = 2; fs::exists(aside); ++copy)
    aside = fmt::format("{}.abandoned-{}", checkpoint.string(), copy);
  renameDurably(checkpoint, aside);
  return aside;
}

/// Renames it first, so that half of it is never taken for a damaged checkpoint.
void removeCheckpoint(const Path &checkpoint) {
  Path partial = checkpoint.string().append(kPartialSuffix);
  std::error_code ignored; // One that cannot be removed only takes up room.
  fs::rename(checkpoint, partial, ignored);
  fs::remove_all(partial, ignored);
}

FoundWeights getWeights(const Checkpoint &checkpoint) {
  return {checkpoint.getWeightsPath(), checkpoint.record.settings};
}

} // namespace

RunFolder RunFolder::open(const Path &path) {
  if (std::map<int64_t, Path> steps = listSteps(path, ""); !steps.empty())
    if (std::optional<Path> owner = findOwner(steps.begin()->second))
      return RunFolder(*owner);
  return RunFolder(path);
}

bool RunFolder::holdsRun() const {
  return (fs::is_regular_file(getMetricsPath()) && !fs::is_empty(getMetricsPath())) ||
         fs::exists(getWeightsPath()) || !listCheckpoints().empty();
}

bool RunFolder::isFinished() const {
  return fs::exists(getDonePath()) && fs::exists(getWeightsPath());
}

std::optional<Record> RunFolder::readRecord() const {
  try {
    return parseRecord(readWholeFile(getRecordPath()));
  } catch (const Error &) {
    return std::nullopt;
  }
}

std::map<int64_t, Path> RunFolder::listCheckpoints() const {
  return listSteps(getCheckpointsPath(), "");
}

std::optional<Checkpoint> RunFolder::findNewestCheckpoint(Console &console,
                                                          const DamageFinder &inspect) const {
  std::map<int64_t, Path> checkpoints = listCheckpoints();
  for (auto after = checkpoints.end(); after != checkpoints.begin();) {
    const Path &folder = (--after)->second;
    std::optional<std::string> damage = inspect(folder);
    if (!damage)
      return openCheckpoint(folder);
    console.warn(fmt::format("skipping the damaged checkpoint {}: {}", folder.string(), *damage));
  }
  if (!checkpoints.empty())
    fail("every checkpoint in {} is damaged. Restore one from a backup, or start again with "
         "another --out",
         getCheckpointsPath().string());
  return std::nullopt;
}

std::optional<Path> RunFolder::findOwner(const Path &folder) {
  Path checkpoint = fs::canonical(folder);
  RunFolder owner(checkpoint.parent_path().parent_path());
  if (checkpoint.parent_path() != owner.getCheckpointsPath() || !parseStep(checkpoint, ""))
    return std::nullopt;
  return owner.path;
}

void RunFolder::lock() {
  if (lockFile)
    return;
  createFolders(path);
  File file = File::openToAppend(path / ".lock");
  if (!file.tryLock())
    fail("another run is using {}. Wait for it to end, or choose another --out", path.string());
  lockFile.emplace(std::move(file));
}

void RunFolder::checkSharing(Team &team) const {
  if (team.getSize() == 1)
    return;
  auto getProbe = [&](int64_t rank) { return getScratchPath() / std::to_string(rank); };
  auto refuse = [&](int64_t rank) {
    fail("{} is not the same folder for ranks 0 and {}. Choose an --out that all machines share",
         path.string(), rank);
  };
  withScratchFolder(team, getScratchPath(), [&] {
    team.together([&] {
      if (!fs::exists(getScratchPath()))
        refuse(team.getPlace().rank);
      File::create(getProbe(team.getPlace().rank)).sync();
    });
    team.lead([&] {
      for (int64_t rank = 0; rank < team.getSize(); ++rank)
        if (!fs::exists(getProbe(rank)))
          refuse(rank);
    });
  });
}

void RunFolder::begin(const Record &record, Console &console) {
  if (access(getCheckpointsPath().c_str(), W_OK) != 0 && errno != ENOENT)
    failOnPath("write", getCheckpointsPath(), errno);
  publishText(getRecordPath(), formatRecord(record));
  fs::remove(getDonePath());
  fs::remove_all(getScratchPath());
  for (const auto &[step, partial] : listSteps(getCheckpointsPath(), kPartialSuffix))
    fs::remove_all(partial);
  for (const auto &[step, checkpoint] : listCheckpoints())
    if (step > record.progress.step)
      console.warn(fmt::format("the run goes on from before step {}, so its checkpoint is now {}",
                               step, setAside(checkpoint).string()));
}

Path RunFolder::saveCheckpoint(const Record &record, const program::Program &program,
                               Device &device, Team &team) {
  Path folder = getCheckpointsPath() / fmt::format("{}{:08}", kStepPrefix, record.progress.step);
  writeCheckpoint(folder, record, program, device, team);
  team.lead([&] { publishText(getRecordPath(), formatRecord(record)); });
  return folder;
}

void RunFolder::prune(int64_t keep) {
  std::map<int64_t, Path> checkpoints = listCheckpoints();
  for (; keep > 0 && std::ssize(checkpoints) > keep; checkpoints.erase(checkpoints.begin()))
    removeCheckpoint(checkpoints.begin()->second);
}

void RunFolder::saveWeights(const program::Program &program, Device &device, Team &team) {
  writeWeights(getWeightsPath(), getScratchPath(), program, device, team);
}

void RunFolder::markFinished(const Record &record) {
  publishText(getRecordPath(), formatRecord(record));
  publishText(getDonePath(), "");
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
  if (isFolder && !run.isFinished())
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
