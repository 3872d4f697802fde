#include "runtime/exchange/Companions.h"

#include "runtime/run/RunFolder.h"
#include "runtime/tokenizer/formats/Formats.h"
#include "runtime/weights/WeightsFile.h"

#include <algorithm>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKeptFolder = "companions";

std::vector<Path> listCompanions(const Path &folder) {
  std::vector<Path> files;
  if (fs::is_directory(folder))
    for (const fs::directory_entry &entry : fs::directory_iterator(folder))
      if (entry.is_regular_file() && isCompanion(entry.path().filename()))
        files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

/// The tokenizer that it was trained with replaces the one that it started from.
std::vector<Path> listKept(const Path &run) {
  std::vector<Path> files = listCompanions(run / kKeptFolder);
  std::vector<Path> own = listCompanions(run / tokenizer::kKeptFolder);
  if (!own.empty())
    std::erase_if(files,
                  [](const Path &file) { return tokenizer::isTokenizerFile(file.filename()); });
  files.insert(files.end(), own.begin(), own.end());
  return files;
}

} // namespace

std::vector<Path> findCompanions(const Path &weights) {
  bool isFolder = fs::is_directory(weights);
  if (!isFolder && std::ranges::count(kWeightsFiles, weights.filename().string()) == 0)
    return {};
  Path folder = isFolder ? weights : fs::absolute(weights).parent_path();
  if (isCheckpoint(folder))
    folder = RunFolder::findOwner(folder).value_or(folder);
  if (fs::exists(RunFolder(folder).getRecordPath()) || isCheckpoint(folder))
    return listKept(folder);
  return listCompanions(folder);
}

void keepCompanions(std::span<const Path> files, const Path &run) {
  Path kept = run / kKeptFolder;
  std::error_code ignored;
  for (const Path &own : {kept, run / tokenizer::kKeptFolder})
    if (!files.empty() && fs::equivalent(files.front().parent_path(), own, ignored))
      return;
  for (const Path &stale : listCompanions(kept))
    fs::remove(stale);
  if (!files.empty())
    createFolders(kept);
  for (const Path &file : files)
    copyInto(file, kept);
}

void copyInto(const Path &file, const Path &folder) {
  publishText(folder / file.filename(), readWholeFile(file));
}

} // namespace eve::runtime
