#include "runtime/exchange/Adapter.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Json.h"
#include "runtime/weights/WeightsFile.h"

namespace eve::runtime {
namespace {

constexpr std::string_view kPeftPrefix = "base_model.model.";
constexpr const char *kBaseKey = "base_model_name_or_path";

struct LowRank {
  double rank, alpha;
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

Json describeLowRanks(const std::map<std::string, LowRank> &modules) {
  auto [rank, alpha] = modules.begin()->second;
  Json config{{"peft_type", "LORA"},
              {"task_type", "CAUSAL_LM"},
              {"r", static_cast<int64_t>(rank)},
              {"lora_alpha", alpha},
              {"inference_mode", true}};
  for (const auto &[name, own] : modules) {
    config["target_modules"].push_back(name);
    if (own.rank != rank)
      config["rank_pattern"][name] = static_cast<int64_t>(own.rank);
    if (own.alpha != alpha)
      config["alpha_pattern"][name] = own.alpha;
  }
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

Json readConfig(const Path &adapter) {
  return readJsonObject(adapter.parent_path() / kAdapterConfigFile);
}

} // namespace

Adapter describeAdapter(const program::Program &program, std::span<const TensorSlot> slots,
                        const std::string &base) {
  program::Exchange exchange = getExchange(program);
  std::set<std::string> added = getAddedVariables(exchange), trained = added;
  for (const program::Variable &variable : program.variables())
    if (variable.trained() || variable.role() == program::Variable::STATE)
      trained.insert(variable.name());

  std::map<std::string, LowRank> adapted = listLowRanks(exchange);
  Adapter adapter;
  Json config = adapted.empty() ? Json::object() : describeLowRanks(adapted);
  config[kBaseKey] = base;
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

Path findBase(const Path &adapter) {
  Json base = readConfig(adapter).value(kBaseKey, Json());
  if (!base.is_string() || !exists(Path(base.get<std::string>())))
    fail("{} needs its base model, and there is none at {}. Put its path in the {} of {}",
         adapter.string(), base.dump(), kBaseKey, kAdapterConfigFile);
  return base.get<std::string>();
}

std::unique_ptr<TensorReader> openAdapter(const Path &adapter, const program::Exchange &exchange) {
  Json config = readConfig(adapter);
  if (config.value("use_rslora", Json()) == true)
    fail("{} is scaled by use_rslora, which the library's LoRA is not. Merge it in PEFT",
         adapter.string());
  for (const auto &[module, own] : listLowRanks(exchange)) {
    Json alphas = config.value("alpha_pattern", Json());
    Json alpha = alphas.contains(module) ? alphas[module] : config.value("lora_alpha", Json());
    if (config.contains("peft_type") && alpha != own.alpha)
      fail("{} has the lora_alpha {}, and this model {}. Compile it with the adapter's",
           adapter.string(), alpha.dump(), own.alpha);
  }
  return std::make_unique<AdapterReader>(adapter);
}

} // namespace eve::runtime
