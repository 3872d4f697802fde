#include "runtime/run/Resume.h"

#include "runtime/run/CheckpointFolder.h"
#include "runtime/run/Foreign.h"
#include "runtime/support/Error.h"

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

/// Of a checkpoint, a run or a script's file that is not the folder's own.
ResumePoint openNamed(const Path &source, Console &console, const DamageFinder &inspect) {
  if (!exists(source))
    failOnPath("resume from", source, ENOENT);
  if (!is_directory(source)) {
    checkForeignCheckpoint(source);
    return {.foreign = source};
  }
  if (isCheckpoint(source)) {
    if (std::optional<std::string> damage = inspect(source))
      fail("the checkpoint {} is damaged: {}. Name another, or pass --resume with no path",
           source.string(), *damage);
    Checkpoint checkpoint = openCheckpoint(source);
    return {checkpoint.record, checkpoint};
  }
  RunFolder run = RunFolder::open(source);
  if (std::optional<Checkpoint> newest = run.findNewestCheckpoint(console, inspect))
    return {newest->record, newest};
  findWeightsFile(source); // It knows what to say of DeepSpeed's shards.
  if (std::optional<Path> foreign = findForeignCheckpoint(run.getShelves(), console))
    return {.foreign = *foreign};
  fail("{} is not a checkpoint and holds none. To start from weights alone, use --init-from",
       source.string());
}

/// Whether the run went on from another's checkpoint, and died before it saved.
bool isUnsavedBranch(const RunFolder &folder, const std::optional<Record> &record) {
  return record && !record->whereabouts.origin.empty() &&
         record->progress.step == record->whereabouts.originStep &&
         folder.listCheckpoints().empty() && !exists(folder.getWeightsPath());
}

/// A shelf outside the run's folder may hold the checkpoints of any run.
bool belongsTo(const Checkpoint &checkpoint, const RunFolder &folder) {
  const std::string &id = checkpoint.record.settings.runId;
  if (std::optional<Record> record = folder.readRecord())
    return id.empty() || record->settings.runId.empty() || id == record->settings.runId;
  std::optional<Path> owner = RunFolder::findOwner(checkpoint.folder);
  return !folder.holdsResults() || (owner && isSamePlace(*owner, folder.getPath())) ||
         isSamePlace(checkpoint.record.whereabouts.home, folder.getPath());
}

ResumePoint searchWithoutCheckpoint(const RunFolder &folder, Console &console,
                                    const DamageFinder &inspect) {
  std::optional<Record> record = folder.readRecord();
  if (!record) {
    if (std::optional<Path> foreign = findForeignCheckpoint(folder.getShelves(), console))
      return {.foreign = *foreign};
    if (folder.holdsRun())
      fail("{} holds a run that has no checkpoint and no readable run.json. Choose another --out",
           folder.getPath().string());
    return {};
  }
  // A run that never saved, and yet has weights, died just after writing them.
  if (folder.isFinished() ||
      (record->progress.step == record->whereabouts.originStep && exists(folder.getWeightsPath())))
    return {.record = record, .isFinished = true};
  if (isUnsavedBranch(folder, record)) {
    ResumePoint origin = openNamed(record->whereabouts.origin, console, inspect);
    if (origin.checkpoint)
      record->progress = origin.checkpoint->record.progress;
    return {record, origin.checkpoint, origin.foreign, /*isOwn=*/true};
  }
  if (record->progress.step > 0)
    fail("{} was saved at step {}, but {} has no checkpoint now. Restore it, pass --ckpt-dir with "
         "its new place, or start again with another --out",
         folder.getPath().string(), record->progress.step, folder.getCheckpointsPath().string());
  return {record};
}

ResumePoint searchOwnFolder(const RunFolder &folder, Console &console,
                            const DamageFinder &inspect) {
  std::optional<Checkpoint> checkpoint = folder.findNewestCheckpoint(console, inspect);
  if (!checkpoint)
    return searchWithoutCheckpoint(folder, console, inspect);
  if (!belongsTo(*checkpoint, folder))
    refuseStranger(checkpoint->folder, folder.getPath());
  bool isNewest = folder.listCheckpoints().rbegin()->second == checkpoint->folder;
  return {checkpoint->record, checkpoint, {}, /*isOwn=*/true, isNewest && folder.isFinished()};
}

/// Whether the run has taken over a script's file from `source`. The same command continues it.
bool hasTakenOver(const std::optional<Record> &record, const Path &source) {
  if (!record || record->whereabouts.origin.empty())
    return false;
  Path origin = record->whereabouts.origin, named = resolveFolder(source);
  return !fs::is_directory(origin) && !parseStep(origin) &&
         (origin == named || origin.parent_path() == named);
}

ResumePoint search(const RunFolder &folder, const Path &source, Console &console,
                   const DamageFinder &inspect) {
  std::optional<Record> record = folder.readRecord();
  auto isShelf = [&](const Path &path) {
    return std::ranges::any_of(folder.getShelves(),
                               [&](const Path &shelf) { return isSamePlace(shelf, path); });
  };
  if (source.empty() || isShelf(source) || hasTakenOver(record, source))
    return searchOwnFolder(folder, console, inspect);
  ResumePoint found = openNamed(source, console, inspect);
  bool isOnShelf = found.checkpoint &&
                   isShelf(fs::canonical(found.checkpoint->folder).parent_path()) &&
                   belongsTo(*found.checkpoint, folder);
  // What an unsaved branch has logged leads nowhere, and may be replaced.
  bool isRetry = isUnsavedBranch(folder, record) &&
                 isSamePlace(record->whereabouts.origin,
                             found.checkpoint ? found.checkpoint->folder : found.foreign);
  found.isOwn = isOnShelf || isRetry;
  return found;
}

} // namespace

ResumePoint findResumePoint(const RunFolder &folder, const Path &source, Console &console,
                            Team &team) {
  ResumePoint found;
  searchCheckpoints(
      team, [&](const DamageFinder &inspect) { found = search(folder, source, console, inspect); });
  std::string record = team.tell([&] { return found.record ? formatRecord(*found.record) : ""; });
  std::string checkpoint =
      team.tell([&] { return found.checkpoint ? found.checkpoint->folder.string() : ""; });
  if (!record.empty())
    found.record = parseRecord(record);
  if (!checkpoint.empty())
    found.checkpoint = {checkpoint, *found.record};
  found.foreign = team.tell([&] { return found.foreign.string(); });
  found.isOwn = team.decide([&] { return found.isOwn; });
  found.isFinished = team.decide([&] { return found.isFinished; });
  return found;
}

} // namespace eve::runtime
