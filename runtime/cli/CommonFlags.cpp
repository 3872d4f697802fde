#include "runtime/cli/CommonFlags.h"

#include "runtime/program/Abi.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace eve::runtime {
namespace {

using program::Option;
using enum Flag::Kind;

constexpr double kAny = std::numeric_limits<double>::lowest();

/// The options that every program has, with the least value that makes sense.
const std::map<std::string_view, double> kTrainingOptions{
    {"lr", 0},        {"min_lr_ratio", 0}, {"warmup_steps", 0}, {"schedule", kAny}, {"seed", kAny},
    {"grad_clip", 0}, {"weight_decay", 0}, {"max_steps", 1},    {"grad_accum", 1},
};

Flag getOptionFlag(const Option &option) {
  Flag flag{.name = toFlagName(option.flag()),
            .help = option.help(),
            .memory = Flag::Memory::Fixed,
            .key = getOptionKey(option.flag())};
  double value = option.default_value();
  switch (option.kind()) {
  case Option::BOOLEAN:
    flag.placeholder = "[true|false]";
    flag.defaultValue = value != 0 ? "true" : "false";
    break;
  case Option::CHOICE:
    flag.kind = Choice;
    flag.choices.assign(option.choices().begin(), option.choices().end());
    flag.defaultValue = flag.choices.at(static_cast<size_t>(value));
    break;
  default:
    flag.kind = option.kind() == Option::INTEGER ? Integer : Number;
    flag.defaultValue = fmt::format("{}", value);
  }
  return flag;
}

std::vector<const Option *> getOptions(const program::Program &program, bool ofTraining) {
  std::vector<const Option *> options;
  for (const program::Variable &variable : program.variables())
    if (variable.role() == program::Variable::OPTION &&
        kTrainingOptions.contains(variable.option().flag()) == ofTraining)
      options.push_back(&variable.option());
  return options;
}

std::vector<Flag> getRankFlags() {
  return {{.name = "nproc",
           .kind = Integer,
           .help = "Start N ranks on this machine. (default: the fewest that the model was "
                   "compiled for, unless a launcher has started them)",
           .least = 1,
           .most = 4096,
           .isLocal = true},
          {.name = "rank-timeout",
           .kind = Number,
           .help = "End the job if a rank gives no sign of life for so long. One that is only slow "
                   "is waited for.",
           .defaultValue = "60",
           .least = 1,
           .placeholder = "SECONDS"},
          {.name = "transport",
           .kind = Choice,
           .help = "How tensors in the host's memory travel between ranks. `auto` is shared memory "
                   "within a machine, and Gloo between machines.",
           .defaultValue = "auto",
           .choices = {"auto", "shared-memory", "gloo"}}, // As HostRoute has them.
          {.name = "local-rank",
           .kind = Integer,
           .help = "Ignored. Some launchers add it.",
           .isLocal = true}};
}

} // namespace

std::string toFlagName(std::string_view identifier) {
  std::string name(identifier);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string getOptionKey(std::string_view option) {
  return std::string(abi::variable::kOptionPrefix).append(option);
}

Flag getWeightsFlag() {
  return {.name = "init-from",
          .kind = Text,
          .help =
              "The weights: a safetensors or PyTorch file, a Hugging Face folder, a checkpoint or "
              "a run's folder.",
          .placeholder = "PATH"};
}

Flag getJsonFlag() { return {.name = "json", .help = "Print one JSON object and nothing else."}; }

FlagGroup getMachineFlags(const program::Program &program) {
  FlagGroup group{
      "Machine",
      {{.name = "threads",
        .kind = Integer,
        .help = "Changes the speed, never the result. (default: one for each processor, which the "
                "ranks of a machine share out)",
        .least = 1,
        .most = 4096},
       {.name = "profile", .help = "At the end, print the time of each kernel and its source."},
       {.name = "check-memory",
        .kind = Choice,
        .help = "Check the kernels, slowly: fill temporaries with NaN, or keep each buffer apart "
                "from the others.",
        .choices = {"poison", "guard"}}}};
  if (isForCuda(program))
    group.flags.push_back({.name = "graphs",
                           .help = "Replay each step as a CUDA graph. It never changes the result.",
                           .defaultValue = "true",
                           .placeholder = "[true|false]"});
  for (Flag &flag : group.flags)
    flag.isLocal = true;
  std::ranges::move(getRankFlags(), std::back_inserter(group.flags));
  if (isForCuda(program)) {
    group.flags.push_back({.name = "collectives",
                           .kind = Choice,
                           .help = "How tensors travel between cards. `auto` is NCCL, or through "
                                   "the host if ranks share a card.",
                           .defaultValue = "auto",
                           .choices = {"auto", "nccl", "host"}}); // As CardRoute has them.
    group.flags.push_back({.name = "collective-timeout",
                           .kind = Number,
                           .help = "End the job if NCCL's start or a collective stands still for "
                                   "so long. 0 waits for ever.",
                           .defaultValue = "1800",
                           .least = 0,
                           .placeholder = "SECONDS"});
  }
  return group;
}

void addTrainingOptions(const program::Program &program, std::vector<FlagGroup> &groups) {
  FlagGroup &group = groups.emplace_back(FlagGroup{"Optimizer and schedule"});
  for (const Option *option : getOptions(program, true))
    group.flags.emplace_back(getOptionFlag(*option)).least = kTrainingOptions.at(option->flag());
}

void addModelOptions(const program::Program &program, std::vector<FlagGroup> &groups) {
  FlagGroup own{"The model's own options"};
  for (const Option *option : getOptions(program, false)) {
    Flag &flag = own.flags.emplace_back(getOptionFlag(*option));
    auto isTaken = [&](const FlagGroup &group) {
      return std::ranges::count(group.flags, flag.name, &Flag::name) > 0;
    };
    if (std::ranges::any_of(groups, isTaken) || flag.name == "help" || flag.name == "version")
      flag.name.insert(0, "model-");
  }
  groups.push_back(std::move(own));
}

} // namespace eve::runtime
