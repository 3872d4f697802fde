// The `self-test` command.
#include "runtime/cli/CommonFlags.h"
#include "runtime/cli/Setup.h"
#include "runtime/selftest/Checks.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <sstream>

namespace eve::runtime {
namespace {

std::vector<FlagGroup> getSelfTestFlags(const program::Program &program) {
  FlagGroup machine = getMachineFlags(program);
  std::erase_if(machine.flags, [](const Flag &flag) { return flag.name == "profile"; });
  machine.flags.push_back({.name = "message-size",
                           .kind = Flag::Kind::Integer,
                           .help = "The MiB with which several ranks time each collective.",
                           .defaultValue = "32",
                           .least = 1,
                           .most = 1 << 16});
  return {machine};
}

/// Returns the details of the devices, and the speed of collectives.
std::vector<std::string> runChecks(const Invocation &call, const program::Program &probe,
                                   Device &device, Findings &findings) {
  auto opener = [&](Company company) {
    return [&, company](program::Program &program) {
      *program.mutable_target() = probe.target();
      return createDevice({program, nullptr}, call, {}, company);
    };
  };
  if (isForCuda(probe)) {
    checkCopies(opener(Company::Alone), findings);
    checkProducts(probe.precision(), opener(Company::Alone), findings);
  }
  std::vector<std::string> lines;
  if (call.team.getSize() > 1 ||
      (isForCuda(probe) && call.arguments.getText("collectives") == "nccl"))
    lines = checkCollectives(call.team.getPlace(), call.arguments.getInteger("message-size") << 20,
                             opener(Company::Job), findings);
  // Last, since a fault ends all use of a card.
  checkKernels(call.executable.probe.trials, device, findings);
  std::vector<std::string> details = device.getDetails();
  std::ranges::move(lines, std::back_inserter(details));
  return details;
}

/// The leader has printed its own lines. It adds the others' failures, and counts them.
void gatherFailures(Invocation &call, Findings &findings) {
  std::vector<std::string> byRank =
      call.team.gather([&] { return fmt::to_string(fmt::join(findings.failures, "\n")); });
  for (size_t rank = 1; rank < byRank.size(); ++rank) {
    std::istringstream lines(byRank[rank]);
    for (std::string line; std::getline(lines, line); ++findings.failed)
      call.console.printLine(fmt::format("{}, on rank {}", line, rank));
  }
}

int runSelfTest(Invocation &call) {
  const Probe &linked = call.executable.probe;
  program::Program probe;
  if (linked.program.empty())
    fail("this executable has no self-test. Compile the model again, without --no-self-test");
  if (!probe.ParseFromArray(linked.program.data(), static_cast<int>(linked.program.size())))
    fail("this executable is damaged. Compile the model again");

  // A machine that cannot start is an error of its own, not a list of failures.
  std::unique_ptr<Device> device =
      createDevice({probe, linked.cpuFunctions}, call, {}, Company::Alone);
  int64_t ranks = call.team.getSize();
  call.console.printLine(fmt::format("Checking {} in {}{}", device->describe(), probe.precision(),
                                     ranks > 1 ? fmt::format(", on each of {} ranks", ranks) : ""));
  Findings findings(call.console);
  std::vector<std::string> details = runChecks(call, probe, *device, findings);
  gatherFailures(call, findings);
  for (const std::string &detail : details)
    call.console.printLine(detail);

  call.team.lead([&] {
    if (findings.failed > 0)
      fail("{} of {} failed. Do not train with this executable on this machine; please report the "
           "lines above",
           findings.failed, formatCount(findings.failed + findings.passed, "check"));
  });
  call.console.printLine(fmt::format("All {} passed", formatCount(findings.passed, "check")));
  return 0;
}

} // namespace

Command getSelfTestCommand() {
  return {"self-test", "[FLAG...]",
          "Checks each kind of kernel, library call and collective against a plain reference.",
          getSelfTestFlags, runSelfTest};
}

} // namespace eve::runtime
