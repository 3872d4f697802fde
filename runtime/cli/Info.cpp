// The `info` command.
#include "runtime/cli/Command.h"
#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Job.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Json.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime {
namespace {

std::vector<FlagGroup> getInfoFlags(const program::Program &) {
  return {
      {"Output",
       {{.name = "tensors", .help = "Also list the tensors of a weights file."}, getJsonFlag()}}};
}

std::vector<Flag> getOptions(const program::Program &program) {
  std::vector<FlagGroup> training, own;
  addTrainingOptions(program, training);
  addModelOptions(program, own);
  std::vector<Flag> options = training.front().flags;
  options.insert(options.end(), own.front().flags.begin(), own.front().flags.end());
  return options;
}

std::string_view getOptionName(const Flag &flag) {
  return std::string_view(flag.key).substr(abi::variable::kOptionPrefix.size());
}

/// A number, a boolean or a quoted string becomes one in JSON. Anything else stays text.
Json toJsonValue(const std::string &spelling) {
  Json value = Json::parse(spelling, nullptr, /*allow_exceptions=*/false);
  return value.is_discarded() ? Json(spelling) : value;
}

std::string describeAsJson(const program::Program &program) {
  ParameterCount count = countParameters(program);
  Place place = getLeastPlace(program);
  MemoryUse memory = getTrainingMemory(program, place);
  const program::Target &target = program.target();
  Json json{
      {"name", program.name()},
      {"description", program.description()},
      {"parameters", count.all},
      {"trained_parameters", count.trained},
      {"batch_size", program.batch_size()},
      {"block_size", program.block_size()},
      {"vocab_size", program.vocab_size()},
      {"flops_per_micro_step", getFlops(program, abi::entry::kMicroStep)},
      {"mesh", {{"ep", place.ep}, {"tp", place.tp}}},
      {"zero", program.mesh().zero()},
      {"peak_bytes", memory.getTotal()},
      {"host_bytes", memory.onHost},
      {"bytes",
       {{"parameters", memory.parameters},
        {"gradients", memory.gradients},
        {"state", memory.state},
        {"working", memory.working}}},
      {"target",
       {{"kind", target.kind()},
        {"arch", target.arch()},
        {"features",
         std::vector<std::string>(target.features().begin(), target.features().end())}}},
      {"precision", program.precision()},
      {"consts", Json::object()},
      {"options", Json::object()},
      {"tensors", Json::array()},
  };
  for (const program::Const &constant : program.consts())
    json["consts"][constant.name()] = toJsonValue(constant.value());
  for (const Flag &option : getOptions(program))
    json["options"][std::string(getOptionName(option))] = toJsonValue(option.defaultValue.value());
  for (const TensorSlot &slot : getWeightSlots(program))
    json["tensors"].push_back({{"name", slot.names.front()},
                               {"shape", slot.shape},
                               {"aliases", std::vector(slot.names.begin() + 1, slot.names.end())}});
  return formatJson(json);
}

std::string describe(const program::Program &program) {
  constexpr size_t kLabelWidth = 12;
  std::string text = wrapText(getTitle(program), 0);
  auto addRow = [&](std::string_view label, const std::string &value) {
    text += fmt::format("{:<{}}{}", label, kLabelWidth, wrapText(value, kLabelWidth));
  };
  ParameterCount count = countParameters(program);
  Place place = getLeastPlace(program);
  MemoryUse memory = getTrainingMemory(program, place);
  addRow("parameters",
         fmt::format("{}, of which {} train", formatCount(count.all),
                     count.trained == count.all ? "all" : formatCount(count.trained)));
  addRow("batch",
         fmt::format("{} of {}, with ids below {}", formatCount(program.batch_size(), "row"),
                     formatCount(program.block_size(), "token"),
                     formatCount(program.vocab_size())));
  addRow("arithmetic", fmt::format("{:.2f} GFLOP for each batch", program.model_flops() / 1e9));
  std::string whose;
  if (int64_t ranks = place.getSize(kWorld); ranks > 1 || program.mesh().zero() > 0) {
    addRow("mesh",
           fmt::format("ep={}, tp={}, ZeRO stage {}", place.ep, place.tp, program.mesh().zero()));
    whose = fmt::format(" on one rank in a job of {}", ranks);
  }
  addRow("memory", fmt::format("{} to train{}, of which:", formatBytes(memory.getTotal()), whose));
  addRow("", fmt::format("{} weights, {} gradients, {} state, {} activations",
                         formatBytes(memory.parameters), formatBytes(memory.gradients),
                         formatBytes(memory.state), formatBytes(memory.working)));
  if (memory.onHost > 0)
    addRow("on the host", formatBytes(memory.onHost) + " more, offloaded or frozen");
  addRow("target", fmt::format("{}, {}", program.target().kind(), program.target().arch()));
  addRow("precision", program.precision());

  std::string consts, options;
  for (const program::Const &constant : program.consts())
    consts += fmt::format("{}={} ", constant.name(), constant.value());
  for (const Flag &option : getOptions(program))
    options += fmt::format("{}={} ", getOptionName(option), option.defaultValue.value());
  addRow("consts", consts);
  addRow("options", options);
  return text;
}

std::string listTensors(const program::Program &program) {
  std::string text = "\n";
  for (const TensorSlot &slot : getWeightSlots(program))
    text += fmt::format("{} {}\n", fmt::join(slot.names, " = "), formatShape(slot.shape));
  return text;
}

int runInfo(Invocation &call) {
  if (call.arguments.isSet("json"))
    call.console.write(describeAsJson(call.program));
  else
    call.console.write(describe(call.program) +
                       (call.arguments.isSet("tensors") ? listTensors(call.program) : ""));
  return 0;
}

} // namespace

Command getInfoCommand() {
  return {"info", "[--json]", "Describes the model: its size, memory, consts and options.",
          getInfoFlags, runInfo};
}

} // namespace eve::runtime
