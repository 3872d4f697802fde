// The `export` command. Tensors stream from file to file, unless wrappers must be merged first.
#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Setup.h"
#include "runtime/cli/Weights.h"
#include "runtime/exchange/Adapter.h"
#include "runtime/exchange/Companions.h"
#include "runtime/exchange/ConfigFile.h"
#include "runtime/exchange/ExportFolder.h"
#include "runtime/exchange/Lineage.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Half.h"
#include "runtime/support/Text.h"
#include "runtime/weights/Transfer.h"
#include "runtime/weights/WeightsFile.h"

#include <fmt/format.h>

#include <cstring>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<FlagGroup> getExportFlags(const program::Program &program) {
  using enum Flag::Kind;
  std::vector<FlagGroup> groups{
      {"Export",
       {getWeightsFlag(),
        {.name = "out",
         .kind = OnePath,
         .help = "The folder to write. An older export in it is replaced.",
         .placeholder = "DIR"},
        {.name = "dtype",
         .kind = Choice,
         .help = "The type of the tensors.",
         .defaultValue = "fp32",
         .choices = {"fp32", "bf16"}},
        {.name = "trained-only",
         .help =
             "Leave out what is frozen, and merge nothing. LoRA gets the form that PEFT loads."}}},
      getMachineFlags(program)};
  addModelOptions(program, groups);
  return groups;
}

bool isNarrow(const Invocation &call) { return call.arguments.getText("dtype") == "bf16"; }

void writeExported(const Invocation &call, const TensorReader &source,
                   std::span<const ExportedTensor> tensors, const Path &path) {
  int64_t shrinkage = isNarrow(call) ? 2 : 1;
  std::vector<TensorSlot> written;
  for (const auto &[name, slot] : tensors)
    written.push_back(
        {{name}, isNarrow(call) ? "BF16" : "F32", slot->shape, "", 0, slot->bytes / shrinkage});
  std::vector<uint32_t> values;
  auto fill = [&](const TensorSlot &slot, int64_t offset, std::span<std::byte> chunk) {
    values.resize(chunk.size() * shrinkage / sizeof(uint32_t));
    readSlot(source, *tensors[&slot - written.data()].slot, offset * shrinkage, values);
    if (!isNarrow(call)) {
      std::memcpy(chunk.data(), values.data(), chunk.size());
      return;
    }
    std::vector<uint16_t> halves(values.size());
    std::ranges::transform(values, halves.begin(), narrowToBfloat16);
    std::memcpy(chunk.data(), halves.data(), chunk.size());
  };
  writeTensors(written, fill, path);
}

Json readImportedConfig(std::span<const Path> companions) {
  auto file = std::ranges::find(companions, kConfigFile, &Path::filename);
  return file == companions.end() ? Json::object() : readJsonObject(*file);
}

/// Everything but the config, which the caller writes.
void copyCompanions(std::span<const Path> companions, const Path &folder) {
  for (const Path &file : companions)
    if (file.filename() != kConfigFile)
      copyInto(file, folder);
}

void warnOfUnmerged(const Invocation &call, const program::Exchange &exchange) {
  std::vector<std::string> wrappers;
  for (const program::Wrapper &wrapper : exchange.wrappers())
    if (!wrapper.merges())
      wrappers.push_back(fmt::format("{} on {}", wrapper.kind(), wrapper.modules(0)));
  if (!wrappers.empty())
    call.console.warn(fmt::format(
        "these wrappers cannot be merged: {}. The export has their tensors, but a loader that "
        "lacks "
        "them, as transformers does, passes over those and computes the model without them",
        formatList(wrappers, 3)));
}

void stageWhole(const Invocation &call, const Import &incoming, const TensorReader &source,
                std::span<const Path> companions, const Path &folder) {
  program::Exchange exchange = getExchange(call.program);
  Json imported = readImportedConfig(companions), config = composeConfig(exchange, imported);
  if (Json before = imported.value("vocab_size", Json());
      before.is_number() && before != config["vocab_size"])
    call.console.warn(
        fmt::format("the vocab_size was {} when imported, and is now {}. Check that the "
                    "export's tokenizer fits, and the imported special ids in its configs",
                    before.dump(), config["vocab_size"].dump()));
  if (config.contains("model_type"))
    config["dtype"] = config["torch_dtype"] = isNarrow(call) ? "bfloat16" : "float32";

  // A loader that is told to tie does so itself. Any other wants every name.
  bool tiesItself = config.value("tie_word_embeddings", Json()) == true;
  std::set<std::string> folded = getAddedVariables(exchange, /*onlyMerged=*/true);
  std::set<std::string> absent(incoming.absent.begin(), incoming.absent.end());
  std::vector<ExportedTensor> tensors;
  for (const TensorSlot &slot : incoming.getSlots())
    if (!folded.contains(slot.variable) && !absent.contains(slot.names.front()))
      for (const std::string &name :
           std::span(slot.names).first(tiesItself ? 1 : slot.names.size()))
        tensors.push_back({name, &slot});

  writeExported(call, source, tensors, folder / kWeightsFile);
  publishText(folder / kConfigFile, formatJson(config));
  copyCompanions(companions, folder);
  warnOfUnmerged(call, exchange);
}

/// Says why the trained tensors and the base would not add up to the model, if they would not.
void warnOfChangedBase(const Invocation &call, const Json &imported) {
  program::Exchange exchange = getExchange(call.program);
  std::set<std::string> frozen;
  for (const program::Variable &variable : call.program.variables())
    if (variable.role() == program::Variable::PARAMETER && !variable.trained())
      frozen.insert(variable.name());
  std::vector<std::string> changes;
  for (const program::Start &start : exchange.starts())
    if (!start.keeps_values() && frozen.contains(start.variable()))
      changes.push_back(start.variable());
  if (!changes.empty())
    call.console.warn(fmt::format("init rules changed frozen weights ({}), so no base has them. "
                                  "Export the whole model to keep them",
                                  formatList(changes, 3)));
  changes.clear();
  exchange.clear_config(); // What the model does not read changes nothing.
  Json config = composeConfig(exchange, imported);
  for (const auto &[key, value] : imported.items())
    // Null stands for a default, and dropout is no part of the trained model.
    if (config[key] != value && !value.is_null() && key.find("drop") == std::string::npos)
      changes.push_back(fmt::format("{} {}", key, config[key].dump()));
  if (!changes.empty())
    call.console.warn(fmt::format("unlike its base, this model has {}. PEFT needs a base that has "
                                  "the same, or passes over what does not fit",
                                  formatList(changes)));
}

/// As PEFT wants it: a model's folder, and not the file in it.
std::string nameBase(const Invocation &call, const Ancestor &base) {
  if (base.isRun())
    call.console.warn(fmt::format(
        "only the run {} has this adapter's frozen weights, and PEFT cannot load a run. Export "
        "that one too, and name its export as the base",
        base.name));
  Path path = base.name;
  bool isInFolder = base.weights && std::ranges::count(kWeightsFiles, path.filename().string()) &&
                    findWeightsFile(path.parent_path()) == path;
  return isInFolder ? path.parent_path() : path;
}

void stageTrained(const Invocation &call, const Import &incoming, std::span<const Ancestor> lineage,
                  std::span<const Path> companions, const Path &folder) {
  if (!incoming.absent.empty())
    fail("{} has no {}, so they were never trained. Pass the run that trained them",
         incoming.getName(), formatList(incoming.absent, 3));
  std::string base = nameBase(call, chooseBase(lineage, call.program, incoming, call.console));
  Adapter adapter = describeAdapter(call.program, incoming.getSlots(), base);
  writeExported(call, incoming, adapter.tensors, folder / kAdapterFile);
  publishText(folder / kAdapterConfigFile, adapter.config);
  copyCompanions(companions, folder);
  warnOfChangedBase(call, readImportedConfig(companions));
}

/// Leaves all weights in a file of `scratch`, with the wrappers folded in.
Path merge(Invocation &call, const Path &weights, const Path &scratch) {
  std::unique_ptr<Device> device = openTrainedModel(call, weights, {abi::entry::kMerge});
  device->run(abi::entry::kMerge);
  Path merged = scratch / "merged";
  writeWeights(merged, scratch / "ranks", call.program, *device, call.team);
  return merged;
}

/// What `eval` and `generate` take from a run.
ExportFolder::Flags getKeptFlags(const Invocation &call, const FoundWeights &found) {
  ExportFolder::Flags flags = call.arguments.getRemembered();
  std::erase_if(flags, [](const auto &flag) {
    return !flag.first.starts_with(abi::variable::kOptionPrefix);
  });
  if (found.settings && found.settings->flags.contains("tokenizer"))
    flags["tokenizer"] = found.settings->flags.at("tokenizer");
  return flags;
}

int runExport(Invocation &call) {
  Team &team = call.team;
  Path out = call.arguments.getText("out");
  ExportFolder folder(out);
  FoundWeights found = findInitialWeights(call);
  if (found.settings)
    call.arguments.inherit(found.settings->flags);
  bool isWhole = !call.arguments.isSet("trained-only");

  std::optional<Import> incoming;
  std::vector<Ancestor> lineage;
  team.lead([&] {
    lineage = traceLineage({fs::absolute(found.file), found}, call.console);
    folder.checkUsable(listNeededWeights(lineage));
    incoming.emplace(openImport(call, found.file, /*appliesInitRules=*/false));
    checkMatch(*incoming, incoming->getSlots());
  });
  Path staging = folder.getStagingPath();
  withScratchFolder(team, staging, [&] {
    bool merges = isWhole && hasEntry(call.program, abi::entry::kMerge);
    Path merged = merges ? merge(call, found.file, staging) : Path();
    team.lead([&] {
      std::vector<Path> companions = findCompanions(found.file);
      if (!isWhole)
        stageTrained(call, *incoming, lineage, companions, staging);
      else if (merges)
        stageWhole(call, *incoming, *openWeightsFile(merged), companions, staging);
      else
        stageWhole(call, *incoming, *incoming, companions, staging);
      folder.commit(getKeptFlags(call, found));
    });
  });
  call.console.printLine(fmt::format("Wrote {} to {}, in {}",
                                     isWhole ? "the model" : "the trained tensors", out.string(),
                                     call.arguments.getText("dtype")));
  return 0;
}

} // namespace

Command getExportCommand() {
  return {"export", "--init-from PATH --out DIR",
          "Writes a folder that transformers or PEFT loads.", getExportFlags, runExport};
}

} // namespace eve::runtime
