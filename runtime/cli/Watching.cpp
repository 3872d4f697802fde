#include "runtime/cli/Watching.h"

#include "runtime/cli/CommonFlags.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Text.h"

namespace eve::runtime {
namespace {

/// Such as "4 ranks (dp=2, tp=2, ZeRO 1), each with 8 threads".
std::string describeJob(const Invocation &call, const Device &device) {
  const Place &place = call.team.getPlace();
  if (call.team.getSize() == 1)
    return device.describe();
  std::vector<std::string> traits;
  for (Group axis : {kDp, kEp, kTp})
    if (place.getSize(axis) > 1)
      traits.push_back(fmt::format("{}={}", describeGroup(axis), place.getSize(axis)));
  if (int stage = call.program.mesh().zero(); stage > 0)
    traits.push_back(fmt::format("ZeRO {}", stage));
  return fmt::format("{} ranks ({}){}, each with {}", call.team.getSize(), fmt::join(traits, ", "),
                     call.transport ? " over " + call.transport->describe() : "",
                     device.describe());
}

void warnOfLongWarmup(const Invocation &call, const TrainingPlan &plan) {
  std::string key = getOptionKey("warmup_steps");
  int64_t warmup = call.arguments.accepts(key) ? call.arguments.getInteger(key) : 0;
  if (warmup > plan.maxSteps)
    call.console.warn(fmt::format("the run ends at step {}, before its warm-up of {} does, so the "
                                  "rate never reaches --lr. Lower --warmup-steps",
                                  plan.maxSteps, formatCount(warmup, "step")));
}

void warnOfAssignedBuffers(const Invocation &call) {
  std::vector<std::string> names;
  for (const program::Variable &variable : call.program.variables())
    if (variable.follows_data())
      names.push_back(variable.tensors().empty() ? variable.name() : variable.tensors(0).names(0));
  if (!names.empty() && call.team.getPlace().getSize(kDataRanks) > 1)
    call.console.warn(fmt::format("the model assigns to {}, which will follow only the last data "
                                  "rank's batches. So this run differs from one on a single rank",
                                  formatList(names, 2)));
}

} // namespace

FlagGroup getWatchingFlags() {
  return {"Watching",
          {{.name = "log-every",
            .kind = Flag::Kind::Integer,
            .help = "When not on a terminal, print a line every N steps.",
            .defaultValue = "10",
            .memory = Flag::Memory::Remembered,
            .least = 1}}};
}

Reporter startReporting(Invocation &call, const TrainingPlan &plan, const TrainingData &data,
                        const Device &device, const RunFolder &folder, const Record &record) {
  const program::Program &program = call.program;
  auto [all, trained] = countParameters(program);
  call.console.printLine(
      fmt::format("{}: {}{}, on {}", program.name(), formatCount(all, "parameter"),
                  trained == all ? "" : fmt::format(" ({} trained)", formatCount(trained)),
                  describeJob(call, device)));
  for (const std::string &line : data.losses)
    call.console.printLine(line);
  call.console.printLine(
      data.dataset->describeRun(plan.maxSteps, countRowsInStep(call), program.block_size()));
  if (record.progress.step == 0)
    warnOfLongWarmup(call, plan);
  warnOfAssignedBuffers(call);
  return {{.folder = folder.getPath(),
           .metrics = folder.getMetricsPath(),
           .facts = {.steps = plan.maxSteps},
           .start = record.progress,
           .stopStep = plan.stopStep,
           .logEvery = call.arguments.getInteger("log-every")},
          call.console,
          call.team};
}

} // namespace eve::runtime
