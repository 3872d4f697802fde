// The `train` command. It makes every check that it can before it changes the run's folder.
#include "runtime/cli/Afterwards.h"
#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/HubFlags.h"
#include "runtime/cli/Rates.h"
#include "runtime/cli/Setup.h"
#include "runtime/cli/Tokenizer.h"
#include "runtime/cli/TrainData.h"
#include "runtime/cli/TrainFlags.h"
#include "runtime/cli/TrainStart.h"
#include "runtime/cli/Watching.h"
#include "runtime/cli/Weights.h"
#include "runtime/exchange/Companions.h"
#include "runtime/program/program.pb.h"
#include "runtime/report/Profile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Interrupt.h"
#include "runtime/support/Random.h"
#include "runtime/support/Text.h"
#include "runtime/train/Trainer.h"

namespace eve::runtime {
namespace {

TrainingPlan makePlan(const Arguments &arguments) {
  TrainingPlan plan{.maxSteps = arguments.getInteger(getOptionKey("max_steps")),
                    .microSteps = arguments.getInteger(getOptionKey("grad_accum")),
                    .seed = arguments.getInteger(getOptionKey("seed")),
                    .saveEvery = arguments.getInteger("save-every"),
                    .keep = arguments.getInteger("keep"),
                    .validateEvery = arguments.getInteger("val-every"),
                    .validateAtStart = arguments.isSet("val-at-start")};
  plan.stopStep = plan.maxSteps;
  if (arguments.has("stop-at-step"))
    plan.stopStep = std::min(plan.stopStep, arguments.getInteger("stop-at-step"));
  return plan;
}

Settings makeSettings(Invocation &call, Dataset &data) {
  auto [tokens, fingerprint, parts] = agreeOnData(call, "data", data);
  Settings settings{.model = call.program.name(),
                    .flags = call.arguments.getRemembered(),
                    .dataTokens = tokens,
                    .dataFingerprint = fingerprint,
                    .mesh = call.team.getPlace()};
  for (const program::Const &constant : call.program.consts())
    settings.consts[constant.name()] = constant.value();
  return settings;
}

void checkDiskSpace(const Invocation &call, const RunFolder &folder, const TrainingPlan &plan,
                    int64_t step) {
  const program::Program &program = call.program;
  int64_t saves = plan.stopStep < plan.maxSteps ? 1 : 0;
  if (plan.saveEvery > 0 && plan.stopStep > step)
    saves = (plan.stopStep - 1) / plan.saveEvery - step / plan.saveEvery + 1;
  if (plan.keep > 0) // A new one is whole before an old one goes.
    saves =
        std::min(saves, std::max<int64_t>(1, plan.keep + 1 - std::ssize(folder.listCheckpoints())));
  int64_t weights = getTotalBytes(getWeightSlots(program));
  int64_t checkpoint = weights + getTotalBytes(getStateSlots(program));
  if (!holdsAllWeights(program, call.team.getPlace()))
    weights *= 2; // The ranks' shares lie beside the file that is made of them.

  std::error_code unknown;
  auto space = std::filesystem::space(folder.getPath(), unknown);
  if (unknown || space.capacity == 0)
    return;
  auto free = static_cast<int64_t>(space.available);
  if (free < weights || (free - weights) / std::max<int64_t>(checkpoint, 1) < saves)
    fail("not enough disk space in {}: the weights need {} and {} {} each, but {} is free. Free "
         "some, lower --keep, or pass --save-every 0",
         folder.getPath().string(), formatBytes(weights), formatCount(saves, "checkpoint"),
         formatBytes(checkpoint), formatBytes(free));
}

/// Returns the weights that it loaded, if any.
Path loadVariables(Invocation &call, const ResumePoint &start, int64_t seed, Device &device) {
  if (start.checkpoint) {
    loadCheckpoint(*start.checkpoint, call.program, device, call.team);
    call.console.printLine(fmt::format("Resuming after step {} from {}",
                                       start.record->progress.step,
                                       start.checkpoint->folder.string()));
    return start.checkpoint->getWeightsPath();
  }
  device.set(abi::variable::kKey, drawBits(seed, RandomUse::Init, 0));
  Path weights;
  if (call.arguments.has("init-from")) {
    weights = findInitialWeights(call).file;
    loadWeights(call, weights, device, /*appliesInitRules=*/true);
    call.console.printLine(fmt::format(
        "Starting from {}{}", weights.string(),
        hasEntry(call.program, abi::entry::kInitLoaded) ? ", by the model's init rules" : ""));
  } else {
    device.run(abi::entry::kInit);
  }
  device.run(abi::entry::kInitState);
  return weights;
}

int runTrain(Invocation &call) {
  Team &team = call.team;
  RunFolder folder(team.tell([&] { return chooseFolder(call.arguments).string(); }));
  bool isLockedEarly = team.decide([&] { return exists(folder.getPath()); });
  if (isLockedEarly)
    team.lead([&] { folder.lock(); });
  ResumePoint start = chooseStart(call, folder);
  pinHubIds(call, start.record ? start.record->settings.flags : Arguments::Values());
  settleTokenizer(call, start, folder.getPath());
  TrainingData data = openData(call);
  settleSteps(call, *data.dataset);
  settleRates(call.arguments);
  TrainingPlan plan = makePlan(call.arguments);
  Record record{makeSettings(call, *data.dataset)};

  // A run that starts at step 1 again has nothing that a change could spoil.
  bool isChanged =
      start.record && checkChanges(call, start.record->settings, record.settings,
                                   start.isAfresh() || call.arguments.isSet("allow-changes"));
  if (start.record && !start.isAfresh()) {
    if (start.isFinished && !isChanged) {
      team.lead([&] {
        if (!folder.isFinished())
          folder.markFinished(*start.record);
      });
      call.console.printLine(fmt::format("The run has finished all {} steps. Its weights are in {}",
                                         plan.maxSteps, folder.getWeightsPath().string()));
      return 0;
    }
    if (!start.checkpoint)
      fail("{0} has no checkpoint to go on from. Start a new run with --init-from {0}",
           folder.getPath().string());
    record.progress = start.record->progress;
    if (record.progress.step > plan.maxSteps)
      fail("the checkpoint is at step {}, past --max-steps {}", record.progress.step,
           plan.maxSteps);
  }

  using namespace abi::entry;
  std::vector<std::string_view> entries{kInit, kInitState, kMicroStep, kUpdate, kEval};
  if (call.arguments.has("init-from") && !start.checkpoint)
    std::ranges::copy(getLoadingEntries(call.program, /*appliesInitRules=*/true),
                      std::back_inserter(entries));
  std::unique_ptr<Device> device = openDevice(call, entries);
  // A model that reads it must compute the same on any number of ranks.
  device->set<float>(getOptionKey("grad_accum"), plan.microSteps * getDataRank(call).count);
  Path weights = loadVariables(call, start, plan.seed, *device);

  InterruptGuard guard;
  team.lead([&] {
    if (!isLockedEarly) {
      folder.lock();
      refuseIfHoldsRun(folder);
    }
    checkDiskSpace(call, folder, plan, record.progress.step);
  });
  folder.checkSharing(team);
  team.lead([&] {
    keepTokenizer(call, folder.getPath());
    folder.begin(record, call.console);
    keepCompanions(findCompanions(weights), folder.getPath());
  });
  Reporter reporter = startReporting(call, plan, data, *device, folder, record);
  bool isFinished = Trainer(call.program, *device, *data.training, data.validation.get(), folder,
                            reporter, call.console, team, plan, record)
                        .train();
  if (call.arguments.isSet("profile"))
    call.console.write(formatProfile(device->getProfile()));
  return team.getInterrupt() && !isFinished ? kSignalStatusBase + team.getInterrupt() : 0;
}

} // namespace

Command getTrainCommand() {
  return {"train", "--data FILE... --out DIR", "Trains the model, or resumes a run.", getTrainFlags,
          [](Invocation &call) { return trainAndUse(call, runTrain); }};
}

} // namespace eve::runtime
