#include "runtime/cli/TrainStart.h"

#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Setup.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime {
namespace {

/// Gives `saved` this job's mesh, and the --grad-accum that goes with it.
void keepGlobalBatch(const Invocation &call, Settings &saved, bool mayChange) {
  int64_t before = std::exchange(saved.mesh, call.team.getPlace()).getSize(kDataRanks);
  int64_t now = saved.mesh.getSize(kDataRanks);
  std::string key = getOptionKey("grad_accum");
  if (before == now || !saved.flags.contains(key))
    return;
  std::string &accumulation = saved.flags[key].at(0);
  int64_t total = before * std::stoll(call.arguments.getFlag(key).normalize(accumulation));
  bool isGiven = call.arguments.wasGiven(key);
  int64_t chosen =
      isGiven ? call.arguments.getInteger(key) : std::max<int64_t>((total + now / 2) / now, 1);
  accumulation = std::to_string(chosen);

  std::string then =
      fmt::format("the saved run took {} in a step, on {}", formatCount(total, "micro-step"),
                  formatCount(before, "data rank"));
  if (chosen * now == total) {
    if (!isGiven)
      call.console.printLine(fmt::format("Using --grad-accum {} on {}, since {}", chosen,
                                         formatCount(now, "data rank"), then));
    return;
  }
  std::string change = fmt::format("{}, and --grad-accum {} on {} makes {}", then, chosen,
                                   formatCount(now, "data rank"), chosen * now);
  if (!mayChange)
    fail("{}. {}, or pass --allow-changes to go on with the new size", change,
         total % now == 0 ? fmt::format("Pass --grad-accum {}", total / now)
                          : fmt::format("Start a number of data ranks that divides {}", total));
  call.console.warn(change);
}

} // namespace

Path chooseFolder(const Arguments &arguments) {
  if (!arguments.has("out") && arguments.has("resume")) {
    Path source = arguments.getText("resume");
    if (!source.empty() && !isCheckpoint(source))
      if (RunFolder run = RunFolder::open(source); run.holdsRun() || run.readRecord())
        return run.getPath();
  }
  if (!arguments.has("resume"))
    arguments.require("data");
  return arguments.getText("out");
}

void refuseIfHoldsRun(const RunFolder &folder) {
  if (folder.holdsRun())
    fail("{} already holds a run. Pass --resume with no path to continue it, or choose another "
         "--out",
         folder.getPath().string());
}

ResumePoint chooseStart(Invocation &call, const RunFolder &folder) {
  if (!call.arguments.has("resume")) {
    call.team.lead([&] { refuseIfHoldsRun(folder); });
    return {};
  }
  ResumePoint start =
      findResumePoint(folder, call.arguments.getText("resume"), call.console, call.team);
  if (start.checkpoint && !start.isOwn)
    call.team.lead([&] { refuseIfHoldsRun(folder); });
  if (start.record) {
    bool mayChange = start.isAfresh() || start.isFinished || call.arguments.isSet("allow-changes");
    call.team.together([&] { keepGlobalBatch(call, start.record->settings, mayChange); });
    call.arguments.inherit(start.record->settings.flags);
  }
  if (start.isAfresh())
    call.console.printLine(fmt::format("Nothing was saved in {} yet, so the run starts at step 1",
                                       folder.getPath().string()));
  return start;
}

bool checkChanges(const Invocation &call, const Settings &before, const Settings &now,
                  bool areAllowed) {
  std::vector<std::string> changes = call.arguments.findChanges(before.flags);
  std::ranges::move(findModelChanges(call.program, before), std::back_inserter(changes));
  if (before.dataTokens != now.dataTokens || before.dataFingerprint != now.dataFingerprint)
    changes.push_back(fmt::format("--data {} holds other tokens ({} then, {} now)",
                                  formatList(call.arguments.getAll("data"), 2),
                                  formatCount(before.dataTokens), formatCount(now.dataTokens)));
  if (changes.empty())
    return false;
  std::string list =
      fmt::format("the settings are not those of the saved run:\n  {}", fmt::join(changes, "\n  "));
  if (!areAllowed)
    fail("{}\nPut them back, or pass --allow-changes to go on with the new ones", list);
  call.console.warn(list);
  return true;
}

} // namespace eve::runtime
