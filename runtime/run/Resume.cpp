#include "runtime/run/Resume.h"

#include "runtime/support/Error.h"

namespace eve::runtime {
namespace {

bool isSameFolder(const Path &one, const Path &other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

Checkpoint openNamedCheckpoint(const Path &source, Console &console, const DamageFinder &inspect) {
  if (!exists(source))
    failOnPath("resume from", source, ENOENT);
  if (!is_directory(source))
    fail("{} is a file, and a checkpoint is a folder. To start from weights alone, use --init-from",
         source.string());
  if (!isCheckpoint(source)) {
    std::optional<Checkpoint> newest =
        RunFolder::open(source).findNewestCheckpoint(console, inspect);
    if (!newest)
      fail("{} is not a checkpoint and holds none. To start from weights alone, use --init-from",
           source.string());
    return *newest;
  }
  if (std::optional<std::string> damage = inspect(source))
    fail("the checkpoint {} is damaged: {}. Name another, or pass --resume with no path",
         source.string(), *damage);
  return openCheckpoint(source);
}

/// Whether `folder` was started from the checkpoint that has `origin`, and died before it saved.
bool isUnsavedBranch(const RunFolder &folder, const Record &origin) {
  std::optional<Record> record = folder.readRecord();
  return record && record->progress == origin.progress && folder.listCheckpoints().empty() &&
         !exists(folder.getWeightsPath());
}

ResumePoint searchOwnFolder(const RunFolder &folder, Console &console,
                            const DamageFinder &inspect) {
  if (std::optional<Checkpoint> checkpoint = folder.findNewestCheckpoint(console, inspect)) {
    bool isNewest = folder.listCheckpoints().rbegin()->second == checkpoint->folder;
    return {checkpoint->record, checkpoint, true, isNewest && folder.isFinished()};
  }

  std::optional<Record> record = folder.readRecord();
  // A run that never saved, and yet has weights, died just after writing them.
  if (record &&
      (folder.isFinished() || (record->progress.step == 0 && exists(folder.getWeightsPath()))))
    return {record, std::nullopt, false, true};
  if (record && record->progress.step > 0)
    fail("{} was saved at step {}, but has no checkpoint now. Restore it, or start again with "
         "another --out",
         folder.getPath().string(), record->progress.step);
  if (!record && folder.holdsRun())
    fail("{} holds a run that has no checkpoint and no readable run.json. Choose another --out",
         folder.getPath().string());
  return {record};
}

ResumePoint search(const RunFolder &folder, const Path &source, Console &console,
                   const DamageFinder &inspect) {
  if (source.empty() || isSameFolder(RunFolder::open(source).getPath(), folder.getPath()))
    return searchOwnFolder(folder, console, inspect);
  Checkpoint checkpoint = openNamedCheckpoint(source, console, inspect);
  std::optional<Path> owner = RunFolder::findOwner(checkpoint.folder);
  bool isOwn = (owner && isSameFolder(*owner, folder.getPath())) ||
               isUnsavedBranch(folder, checkpoint.record);
  return {checkpoint.record, checkpoint, isOwn};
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
  found.isOwn = team.decide([&] { return found.isOwn; });
  found.isFinished = team.decide([&] { return found.isFinished; });
  return found;
}

} // namespace eve::runtime
