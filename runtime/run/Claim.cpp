// How a run makes sure that its folders are its own, and that all its ranks see them.
#include "runtime/run/CheckpointFolder.h"
#include "runtime/run/RunFolder.h"
#include "runtime/support/Stopwatch.h"

#include <thread>

namespace eve::runtime {

namespace fs = std::filesystem;

static constexpr std::string_view kLockFile = ".lock";
/// A rank that has just been killed keeps its lock until its memory is freed.
static constexpr double kLockSeconds = 2;
static constexpr std::chrono::milliseconds kLockPause{20};

static void checkSharingOf(const Path &folder, std::string_view flag, Team &team) {
  Path scratch = folder / kScratchFolder;
  auto refuse = [&](int64_t rank) {
    fail("{} is not the same folder for ranks 0 and {}. Choose {} that all machines share",
         folder.string(), rank, flag);
  };
  withScratchFolder(team, scratch, [&] {
    team.together([&] {
      if (!fs::exists(scratch))
        refuse(team.getPlace().rank);
      File::create(scratch / std::to_string(team.getPlace().rank)).sync();
    });
    team.lead([&] {
      for (int64_t rank = 0; rank < team.getSize(); ++rank)
        if (!fs::exists(scratch / std::to_string(rank)))
          refuse(rank);
    });
  });
}

void RunFolder::checkSharing(Team &team) const {
  if (team.getSize() > 1)
    for (const Path &folder : listWritten())
      checkSharingOf(folder, folder == path ? "an --out" : "a --ckpt-dir", team);
}

std::vector<Path> RunFolder::listWritten() const {
  Path shelf = resolveFolder(getCheckpointsPath());
  if (shelf == resolveFolder(getUsualShelf()) || shelf == resolveFolder(path))
    return {path};
  return {path, getCheckpointsPath()};
}

void RunFolder::lock(const Path &folder) {
  Path name = folder / kLockFile;
  if (std::ranges::any_of(locks,
                          [&](const File &held) { return isSamePlace(held.getPath(), name); }))
    return;
  File file = File::openToAppend(name);
  for (Stopwatch waited; !file.tryLock(); std::this_thread::sleep_for(kLockPause))
    if (waited.seconds() > kLockSeconds)
      fail("another run is using {}. Wait for it to end, or choose another {}", folder.string(),
           folder == path ? "--out" : "--ckpt-dir");
  locks.push_back(std::move(file));
}

void RunFolder::lock() {
  for (const Path &folder : listWritten())
    if (std::error_code hidden; !fs::is_directory(folder, hidden))
      absent.push_back(folder);
  if (std::ranges::count(absent, path) == 0)
    lock(path);
  for (const Path &shelf : shelves) {
    if (std::ranges::count(absent, shelf) > 0 || !fs::is_directory(shelf))
      continue;
    // A run's lock covers its usual shelf, whichever run that is.
    RunFolder above(resolveFolder(shelf).parent_path());
    bool isCovered = resolveFolder(shelf) == above.getUsualShelf() &&
                     (isSamePlace(above.path, path) || fs::exists(above.getRecordPath()));
    lock(isCovered ? above.path : shelf);
  }
}

void RunFolder::create() {
  for (const Path &folder : std::exchange(absent, {})) {
    createFolders(folder);
    lock(folder);
    if (RunFolder(folder).holdsRun())
      fail("another run has used {} since this one started. Choose another folder",
           folder.string());
  }
}

} // namespace eve::runtime
