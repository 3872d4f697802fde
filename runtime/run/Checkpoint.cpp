#include "runtime/run/Checkpoint.h"

#include "runtime/program/Abi.h"
#include "runtime/run/Damage.h"
#include "runtime/support/Checksum.h"
#include "runtime/weights/Safetensors.h"
#include "runtime/weights/Shards.h"
#include "runtime/weights/Transfer.h"

#include <fmt/format.h>

#include <algorithm>

namespace eve::runtime {
namespace {

constexpr std::string_view kStateFile = "state.safetensors";

/// Returns its line of the checksums.
std::string saveText(const Path &path, std::string_view text) {
  File file = File::create(path);
  file.write(text);
  file.sync();
  return formatChecksumLine(checksumFile(path), path.filename().string());
}

/// Returns this rank's lines of the checksums.
std::string saveVariables(const Path &folder, const program::Program &program, Device &device,
                          const Place &place) {
  if (place.getSize(kWorld) > 1)
    return formatChecksumLine(saveShard(program, device, place, Contents::All, folder),
                              getShardFile(place.rank));
  auto save = [&](std::span<const TensorSlot> slots, std::string_view name) {
    return formatChecksumLine(saveTensors(device, slots, folder / name), name);
  };
  std::string lines = save(getWeightSlots(program), kWeightsFile);
  return lines + save(getStateSlots(program), kStateFile);
}

bool isSharded(const Path &folder) { return is_directory(folder) && exists(folder / kLayoutFile); }

std::unique_ptr<TensorReader> openShardedCheckpoint(const Path &folder, Contents contents) {
  Path path = folder / kLayoutFile;
  std::string text = readWholeFile(path);
  return openShards(folder, withContext(path.string(), [&] { return parseLayout(text); }),
                    contents);
}

/// Only fp16 has a loss scale. Another precision ignores it, and one that is missing starts afresh.
void loadState(const Path &folder, const program::Program &program, Device &device, Team &team) {
  constexpr std::array kScaling{abi::variable::kScale, abi::variable::kGoodSteps};
  std::unique_ptr<TensorReader> reader;
  team.together([&] {
    reader = isSharded(folder) ? openShardedCheckpoint(folder, Contents::State)
                               : openSafetensors(folder / kStateFile);
  });
  std::vector<TensorSlot> slots = getStateSlots(program, team.getPlace());
  auto isMissingScaling = [&](const TensorSlot &slot) {
    return std::ranges::count(kScaling, slot.variable) > 0 &&
           !reader->getTensors().contains(slot.variable);
  };
  if (std::erase_if(slots, isMissingScaling) > 0)
    device.run(abi::entry::kInitState);
  team.together([&] { loadTensors(*reader, slots, device, kScaling); });
}

} // namespace

void withScratchFolder(Team &team, const Path &folder, const std::function<void()> &use) {
  auto remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  team.lead([&] {
    remove();
    createFolders(folder);
  });
  std::optional<Error> error = attempt(use);
  if (!error || error->isShared)
    team.lead(remove);
  if (error)
    throw std::move(*error);
}

Path Checkpoint::getWeightsPath() const {
  return isSharded(folder) ? folder : folder / kWeightsFile;
}

void writeCheckpoint(const Path &folder, const Record &record, const program::Program &program,
                     Device &device, Team &team) {
  Path partial = folder.string().append(kPartialSuffix);
  withScratchFolder(team, partial, [&] {
    std::vector<std::string> lines =
        team.gather([&] { return saveVariables(partial, program, device, team.getPlace()); });
    team.lead([&] {
      if (team.getSize() > 1)
        lines.push_back(
            saveText(partial / kLayoutFile,
                     formatLayout(planShards(program, team.getPlace(), Contents::All))));
      lines.push_back(saveText(partial / kRecordFile, formatRecord(record)));
      saveText(partial / kChecksumsFile, fmt::to_string(fmt::join(lines, "")));
      syncFolder(partial);
      renameDurably(partial, folder);
    });
  });
}

void writeWeights(const Path &file, const Path &scratch, const program::Program &program,
                  Device &device, Team &team) {
  const Place &place = team.getPlace();
  std::vector<TensorSlot> slots = getWeightSlots(program);
  if (holdsAllWeights(program, place)) {
    team.lead(
        [&] { publish(file, [&](const Path &partial) { saveTensors(device, slots, partial); }); });
    return;
  }
  withScratchFolder(team, scratch, [&] {
    team.gather([&] { return saveShard(program, device, place, Contents::Weights, scratch); });
    team.lead([&] {
      std::unique_ptr<TensorReader> shards =
          openShards(scratch, planShards(program, place, Contents::Weights), Contents::Weights);
      publish(file, [&](const Path &partial) { copyTensors(*shards, slots, partial); });
    });
  });
}

bool isCheckpoint(const Path &folder) {
  return std::ranges::any_of(std::array{kRecordFile, kStateFile, kLayoutFile},
                             [&](std::string_view name) { return exists(folder / name); });
}

Checkpoint openCheckpoint(const Path &folder) {
  Path path = folder / kRecordFile;
  std::string text = readWholeFile(path);
  return {folder, withContext(path.string(), [&] { return parseRecord(text); })};
}

void loadCheckpoint(const Checkpoint &checkpoint, const program::Program &program, Device &device,
                    Team &team) {
  team.together([&] {
    loadTensors(*openWeights(checkpoint.getWeightsPath()), getWeightSlots(program, team.getPlace()),
                device);
  });
  loadState(checkpoint.folder, program, device, team);
}

std::unique_ptr<TensorReader> openWeights(const Path &path) {
  return isSharded(path) ? openShardedCheckpoint(path, Contents::Weights) : openWeightsFile(path);
}

} // namespace eve::runtime
