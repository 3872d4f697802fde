#include "runtime/run/CheckpointFolder.h"

#include "runtime/run/Checkpoint.h"
#include "runtime/run/Damage.h"

#include <charconv>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStepPrefix = "step-";

/// What has the name of a checkpoint, and then `suffix`.
std::map<int64_t, Path> listNamed(const Path &folder, std::string_view suffix) {
  std::map<int64_t, Path> steps;
  if (fs::is_directory(folder))
    for (const Path &entry : fs::directory_iterator(folder))
      if (std::optional<int64_t> step = parseStep(entry.stem());
          step && entry.extension() == suffix)
        steps.emplace(*step, entry);
  return steps;
}

/// Even a checkpoint that has lost files is told from another program's folder.
bool isOurs(const Path &entry) {
  return fs::is_directory(entry) &&
         (isCheckpoint(entry) || fs::exists(entry / kChecksumsFile) || fs::is_empty(entry));
}

} // namespace

Path resolveFolder(const Path &folder) {
  std::error_code hidden;
  Path absolute = fs::absolute(folder), resolved = fs::weakly_canonical(absolute, hidden);
  return ((hidden ? absolute : resolved) / "").lexically_normal().parent_path();
}

bool isSamePlace(const Path &one, const Path &other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

Path getStepPath(const Path &folder, int64_t step) {
  return folder / fmt::format("{}{:08}", kStepPrefix, step);
}

std::optional<int64_t> parseStep(const Path &checkpoint) {
  std::string name = checkpoint.filename();
  int64_t step = 0;
  if (name.starts_with(kStepPrefix))
    std::from_chars(&name[kStepPrefix.size()], &name[name.size()], step);
  return step >= 0 && getStepPath("", step) == name ? std::optional(step) : std::nullopt;
}

std::map<int64_t, Path> listSteps(const Path &folder) {
  std::map<int64_t, Path> steps = listNamed(folder, "");
  std::erase_if(steps, [](const auto &step) { return !isOurs(step.second); });
  return steps;
}

void refuseObstacles(const Path &folder, int64_t step) {
  for (const auto &[later, entry] : listNamed(folder, ""))
    if (later > step && !isOurs(entry))
      fail("{} is not a checkpoint of eve, and has the name of one. Move it, or choose another "
           "--ckpt-dir",
           entry.string());
}

void refuseStranger(const Path &checkpoint, const Path &run) {
  fail("{} is a checkpoint of another run than the one in {}. Choose another --ckpt-dir or --out",
       checkpoint.string(), run.string());
}

void removePartialSteps(const Path &folder) {
  for (const auto &[step, partial] : listNamed(folder, kPartialSuffix))
    fs::remove_all(partial);
}

Path setAside(const Path &path, std::string_view suffix) {
  Path aside = path.string().append(suffix);
  for (int copy = 2; fs::exists(aside); ++copy)
    aside = fmt::format("{}{}-{}", path.string(), suffix, copy);
  renameDurably(path, aside);
  return aside;
}

void removeCheckpoint(const Path &checkpoint) {
  // It is renamed first, so that half of it is never taken for a damaged checkpoint.
  Path partial = checkpoint.string().append(kPartialSuffix);
  std::error_code ignored; // One that cannot be removed only takes up room.
  fs::rename(checkpoint, partial, ignored);
  fs::remove_all(partial, ignored);
}

} // namespace eve::runtime
