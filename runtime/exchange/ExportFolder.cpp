#include "runtime/exchange/ExportFolder.h"

#include "runtime/exchange/Adapter.h"
#include "runtime/exchange/Companions.h"
#include "runtime/run/RunFolder.h"
#include "runtime/support/Error.h"
#include "runtime/support/Json.h"
#include "runtime/support/Text.h"
#include "runtime/weights/WeightsFile.h"

#include <algorithm>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestFile = "eve-export.json";
constexpr std::string_view kFormat = "eve-export";
constexpr int kVersion = 1;

struct Manifest {
  std::set<std::string> files;
  ExportFolder::Flags flags;
};

bool isWeights(const std::string &name) { return std::ranges::count(kWeightsFiles, name) > 0; }

/// Whether a loader would take it for a part of the model.
bool belongsToModel(const std::string &name) {
  return isWeights(name) || isCompanion(name) || name == kAdapterConfigFile;
}

std::optional<Manifest> readManifest(const Path &folder) {
  Path path = folder / kManifestFile;
  if (!fs::exists(path))
    return std::nullopt;
  Json json = readJsonObject(path);
  try {
    if (json.at("format") == kFormat && json.at("version").get<int>() <= kVersion) {
      Manifest manifest{json.at("files"), json.at("flags")};
      std::erase_if(manifest.files, [](const std::string &name) {
        return name.find('/') != std::string::npos || !belongsToModel(name);
      });
      return manifest;
    }
  } catch (const Json::exception &) { // NOLINT(bugprone-empty-catch)
  }
  fail("{} is garbled, or from a newer eve. Remove it, or compile the model with that eve",
       path.string());
}

void writeManifest(const Path &folder, const Manifest &manifest) {
  publishText(folder / kManifestFile, formatJson({{"format", kFormat},
                                                  {"version", kVersion},
                                                  {"files", manifest.files},
                                                  {"flags", manifest.flags}}));
}

std::vector<std::string> listModelFiles(const Path &folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (belongsToModel(entry.path().filename()))
      names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

} // namespace

void ExportFolder::checkUsable() const {
  if (!fs::exists(path))
    return;
  if (!fs::is_directory(path))
    fail("{} is a file, and an export is a folder. Choose another --out", path.string());
  if (fs::exists(RunFolder(path).getRecordPath()) || isCheckpoint(path))
    fail("{} holds a run or a checkpoint. Choose another --out, which may lie inside it",
         path.string());
  std::set<std::string> own = readManifest(path).value_or(Manifest()).files;
  std::vector<std::string> foreign = listModelFiles(path);
  std::erase_if(foreign, [&](const std::string &name) { return own.contains(name); });
  if (!foreign.empty())
    fail("{} holds files of a model that no export wrote: {}. Move them, or choose another --out",
         path.string(), formatList(foreign));
}

void ExportFolder::commit(const Flags &flags) const {
  std::vector<std::string> staged = listModelFiles(getStagingPath());
  Manifest both = readManifest(path).value_or(Manifest());
  both.files.insert(staged.begin(), staged.end());
  writeManifest(path, both);

  // Weights go first and come last, so a folder that has some is one whole export.
  std::vector<std::string> older(both.files.begin(), both.files.end());
  std::ranges::partition(older, isWeights);
  for (const std::string &name : older)
    fs::remove(path / name);
  writeManifest(path, {{staged.begin(), staged.end()}, flags});
  std::ranges::partition(staged, std::not_fn(isWeights));
  for (const std::string &name : staged)
    renameDurably(getStagingPath() / name, path / name);
}

std::optional<ExportFolder::Flags> ExportFolder::readFlags() const {
  std::optional<Manifest> manifest = readManifest(path);
  return manifest ? std::optional(manifest->flags) : std::nullopt;
}

} // namespace eve::runtime
