#include "runtime/exchange/Adapter.h"

#include "runtime/exchange/ConfigFile.h"
#include "runtime/hub/Hub.h"
#include "runtime/hub/Id.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Json.h"
#include "runtime/weights/WeightsFile.h"

namespace eve::runtime {
namespace {

constexpr std::string_view kPeftPrefix = "base_model.model.";
/// PEFT matches a pattern against a module's name or, for a router, against its weight's.
constexpr const char *kOrItsWeight = R"((\.weight)?)";
constexpr const char *kBaseKey = "base_model_name_or_path";

struct LowRank {
  double rank, alpha;

  bool operator==(const LowRank &) const = default;
};

/// By module. Empty unless every wrapper is the library's LoRA, with a fixed scale.
std::map<std::string, LowRank> listLowRanks(const program::Exchange &exchange) {
  std::map<std::string, LowRank> modules;
  for (const program::Wrapper &wrapper : exchange.wrappers()) {
    std::map<std::string, double> arguments;
    for (const program::Wrapper::Argument &argument : wrapper.arguments())
      arguments[argument.name()] = argument.value();
    if (wrapper.kind() != "LoRA" || !wrapper.is_plain() || !arguments.contains("rank") ||
        !arguments.contains("alpha"))
      return {};
    for (const std::string &module : wrapper.modules())
      if (!modules.insert({module, {arguments["rank"], arguments["alpha"]}}).second)
        return {};
  }
  return modules;
}

std::string getModule(const std::string &tensor) {
  size_t dot = tensor.rfind('.');
  return dot == std::string::npos ? "" : tensor.substr(0, dot);
}

/// A variable holds all elements of a stack, so its name lacks their numbers.
bool isInStack(const TensorSlot &slot) { return !slot.variable.ends_with(slot.names.front()); }

/// transformers fuses the experts of a stack into a few tensors. PEFT then finds their LoRAs only
/// under a target that has no expert's number.
struct FusedExperts {
  bool areThere = false;
  std::set<std::string> targets;
  std::optional<LowRank> lowRank;
};

/// PEFT passes over trained experts, and over LoRAs that do not add up to those of fused tensors.
FusedExperts findFusedExperts(std::span<const TensorSlot> slots,
                              const std::set<std::string> &trained,
                              const std::set<std::string> &added,
                              const std::map<std::string, LowRank> &adapted) {
  auto refuse = [](const std::string &cause) {
    fail("{}. PEFT loads experts only if they are frozen and all their layers have a LoRA of one "
         "rank and alpha, or none has. Export the merged model, without --trained-only",
         cause);
  };
  FusedExperts fused;
  fused.areThere = std::ranges::any_of(slots, isInStack);
  std::set<std::string> stacks;
  std::map<std::string, std::string> bareModules;
  for (const TensorSlot &slot : slots) {
    if (!isInStack(slot) || added.contains(slot.variable))
      continue;
    std::string module = getModule(slot.names.front()), target = getModule(slot.variable);
    if (trained.contains(slot.variable))
      refuse(fmt::format("{} is trained", slot.names.front()));
    if (!adapted.contains(module)) {
      bareModules.emplace(getModule(target), module);
      continue;
    }
    if (fused.lowRank.value_or(adapted.at(module)) != adapted.at(module))
      refuse(fmt::format("the LoRA on {} is unlike another expert layer's", module));
    fused.lowRank = adapted.at(module);
    fused.targets.insert(target);
    stacks.insert(getModule(target));
  }
  for (const auto &[stack, module] : bareModules)
    if (stacks.contains(stack))
      refuse(fmt::format("{} has no LoRA", module));
  return fused;
}

Json describeLowRanks(const std::map<std::string, LowRank> &modules, const FusedExperts &fused) {
  // PEFT takes the rank and alpha of fused experts from these, and never from a pattern.
  auto [rank, alpha] = fused.lowRank.value_or(modules.begin()->second);
  Json config{{"peft_type", "LORA"},
              {"task_type", "CAUSAL_LM"},
              {"r", static_cast<int64_t>(rank)},
              {"lora_alpha", alpha},
              {"inference_mode", true}};
  for (const auto &[name, own] : modules) {
    config["target_modules"].push_back(name);
    std::string pattern = fused.areThere ? name + kOrItsWeight : name;
    if (own.rank != rank)
      config["rank_pattern"][pattern] = static_cast<int64_t>(own.rank);
    if (own.alpha != alpha)
      config["alpha_pattern"][pattern] = own.alpha;
  }
  for (const std::string &target : fused.targets)
    config["target_modules"].push_back(target);
  return config;
}

/// PEFT keeps a trained module that it does not adapt as a copy, and wants all of its tensors.
std::vector<ExportedTensor> nameForPeft(std::span<const TensorSlot> slots,
                                        const std::set<std::string> &trained,
                                        const std::set<std::string> &added,
                                        const std::map<std::string, LowRank> &adapted,
                                        Json &config) {
  std::set<std::string> copied, parents{""};
  for (const TensorSlot &slot : slots) {
    for (const std::string &name : slot.names) {
      std::string module = getModule(name);
      if (trained.contains(slot.variable) && !adapted.contains(module))
        copied.insert(module);
      while (!module.empty())
        parents.insert(module = getModule(module));
    }
  }
  std::erase_if(copied, [&](const std::string &module) { return parents.contains(module); });
  if (!copied.empty())
    config["modules_to_save"] = copied;

  std::vector<ExportedTensor> tensors;
  for (const TensorSlot &slot : slots) {
    for (std::string name : slot.names) {
      std::string module = getModule(name);
      if (added.contains(slot.variable))
        name += ".weight";
      else if (!trained.contains(slot.variable) && !copied.contains(module))
        continue;
      else if (adapted.contains(module))
        name.insert(module.size(), ".base_layer");
      tensors.push_back({std::string(kPeftPrefix) + name, &slot});
    }
  }
  return tensors;
}

std::string fromPeftName(std::string name) {
  if (!name.starts_with(kPeftPrefix))
    return name;
  name.erase(0, kPeftPrefix.size());
  constexpr std::string_view kBaseLayer = ".base_layer";
  if (getModule(name).ends_with(kBaseLayer))
    return name.erase(name.rfind(kBaseLayer), kBaseLayer.size());
  return name.ends_with(".lora_A.weight") || name.ends_with(".lora_B.weight") ? getModule(name)
                                                                              : name;
}

class AdapterReader final : public TensorReader {
public:
  explicit AdapterReader(const Path &path) : file(openWeightsFile(path)) {
    for (const auto &[name, tensor] : file->getTensors()) {
      tensors[fromPeftName(name)] = tensor;
      stored[fromPeftName(name)] = name;
    }
  }

  std::string getName() const override { return file->getName(); }
  const std::map<std::string, StoredTensor> &getTensors() const override { return tensors; }
  void read(const std::string &tensor, int64_t offset, std::span<std::byte> data) const override {
    file->read(stored.at(tensor), offset, data);
  }

private:
  std::unique_ptr<TensorReader> file;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> stored;
};

/// PEFT has a key of its own for a revision, and none for a folder in a repository.
void describeBase(const std::string &base, Json &config) {
  config[kBaseKey] = base;
  if (!isHubId(base))
    return;
  if (hub::Id id = hub::Id::read(base, hub::Kind::Model); id.path.empty()) {
    config[kBaseKey] = id.repository;
    config["revision"] = id.commit.empty() ? id.revision : id.commit;
  }
}

Json readConfig(const Path &adapter) {
  return readJsonObject(adapter.parent_path() / kAdapterConfigFile);
}

} // namespace

std::set<std::string> getTrainedVariables(const program::Program &program) {
  std::set<std::string> trained = getAddedVariables(getExchange(program));
  for (const program::Variable &variable : program.variables())
    if (variable.trained() || variable.role() == program::Variable::STATE)
      trained.insert(variable.name());
  return trained;
}

Adapter describeAdapter(const program::Program &program, std::span<const TensorSlot> slots,
                        const std::string &base) {
  program::Exchange exchange = getExchange(program);
  std::set<std::string> added = getAddedVariables(exchange), trained = getTrainedVariables(program);
  std::map<std::string, LowRank> adapted = listLowRanks(exchange);
  FusedExperts fused;
  if (!adapted.empty() && composeConfig(exchange, Json::object()).contains("model_type"))
    fused = findFusedExperts(slots, trained, added, adapted);

  Adapter adapter;
  Json config = adapted.empty() ? Json::object() : describeLowRanks(adapted, fused);
  describeBase(base, config);
  if (!adapted.empty())
    adapter.tensors = nameForPeft(slots, trained, added, adapted, config);
  else
    for (const TensorSlot &slot : slots)
      if (trained.contains(slot.variable))
        adapter.tensors.push_back({slot.names.front(), &slot});
  adapter.config = formatJson(config);
  return adapter;
}

bool isAdapter(const Path &weights) { return weights.stem() == Path(kAdapterFile).stem(); }

std::string findBase(const Path &adapter) {
  Json config = readConfig(adapter), base = config.value(kBaseKey, Json());
  std::string name = base.is_string() ? base.get<std::string>() : "";
  if (exists(Path(name)))
    return name;
  if (!isHubId(name))
    fail("{} needs its base model, and there is none at {}. Put its path or id in the {} of {}",
         adapter.string(), base.dump(), kBaseKey, kAdapterConfigFile);
  hub::Id id = hub::Id::read(name, hub::Kind::Model);
  if (Json revision = config.value("revision", Json()); revision.is_string())
    (hub::isCommit(revision.get<std::string>()) ? id.commit : id.revision) =
        revision.get<std::string>();
  return id.format();
}

std::unique_ptr<TensorReader> openAdapter(const Path &adapter, const program::Exchange &exchange) {
  Json config = readConfig(adapter);
  if (config.value("use_rslora", Json()) == true)
    fail("{} is scaled by use_rslora, which the library's LoRA is not. Merge it in PEFT",
         adapter.string());
  for (const auto &[module, own] : listLowRanks(exchange)) {
    Json alphas = config.value("alpha_pattern", Json());
    std::string pattern = alphas.contains(module) ? module : module + kOrItsWeight;
    Json alpha = alphas.contains(pattern) ? alphas[pattern] : config.value("lora_alpha", Json());
    if (config.contains("peft_type") && alpha != own.alpha)
      fail("{} has the lora_alpha {}, and this model {}. Compile it with the adapter's",
           adapter.string(), alpha.dump(), own.alpha);
  }
  return std::make_unique<AdapterReader>(adapter);
}

} // namespace eve::runtime
