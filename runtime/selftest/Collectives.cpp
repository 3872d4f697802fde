#include "runtime/program/Abi.h"
#include "runtime/program/Commands.h"
#include "runtime/selftest/Checks.h"
#include "runtime/selftest/Exchanges.h"
#include "runtime/support/Stopwatch.h"
#include "runtime/support/Text.h"

#include <fmt/core.h>

#include <set>

namespace eve::runtime {
namespace {

using program::Transfer;

constexpr const char *kLoad = "load";
constexpr int kTimedRuns = 3;

/// One for each set of other ranks that this rank could communicate with, if there are any.
std::vector<Group> chooseGroups(const Place &place) {
  std::vector<Group> groups;
  std::set<std::vector<int64_t>> known;
  for (Group group = 1; group <= kWorld; ++group) {
    bool isTrivial = place.getSize(group) == 1 && place.getSize(kWorld) > 1;
    if (!isTrivial && known.insert(place.getMembers(group)).second)
      groups.push_back(group);
  }
  return groups;
}

std::vector<Exchange> addExchanges(program::Program &program, const Place &place) {
  std::vector<Exchange> exchanges;
  auto add = [&](ExchangeCase which) { exchanges.push_back(addExchange(program, place, which)); };
  for (Group group : chooseGroups(place)) {
    for (bool inPlace : {false, true})
      for (auto kind : {program::Collective::ALL_REDUCE, program::Collective::REDUCE_SCATTER})
        add({kind, group, Transfer::F32, inPlace});
    for (auto element : {Transfer::F32, Transfer::BF16, Transfer::F16, Transfer::I32}) {
      for (bool inPlace : {false, true})
        add({program::Collective::ALL_GATHER, group, element, inPlace});
      add({program::Collective::ALL_TO_ALL, group, element});
    }
  }
  return exchanges;
}

void check(const Exchange &exchange, Device &device, Findings &findings) {
  for (int round = 1; round <= kSelfTestRounds; ++round) {
    device.write(exchange.name, std::as_bytes(std::span(exchange.before)), 0);
    device.run(exchange.name);
    std::string found(exchange.before.size(), '\0');
    device.read(exchange.name, std::as_writable_bytes(std::span(found)), 0);
    bool isRight = std::ranges::all_of(exchange.after, [&](const Exchange::Result &result) {
      return found.compare(result.offset, result.bytes.size(), result.bytes) == 0;
    });
    findings.add(exchange.subject, isRight ? 0 : 1, 0,
                 fmt::format("{} in run {}", exchange.name, round));
  }
}

/// Entries that each send one large tensor of zeros in place.
std::vector<std::string> addLoads(program::Program &program, const Place &place, int64_t bytes) {
  program::Address whole;
  whole.set_variable(program.variables_size());
  program::Variable &variable = *program.add_variables();
  variable.set_name(kLoad);
  variable.set_bytes(bytes);
  int64_t elements = bytes / static_cast<int64_t>(sizeof(float));

  std::vector<std::string> names;
  for (Group group : chooseGroups(place)) {
    program::Address share = whole;
    share.set_share_over(group);
    share.set_share_of(elements);
    share.set_element_bytes(sizeof(float));
    for (auto kind : {program::Collective::ALL_REDUCE, program::Collective::REDUCE_SCATTER,
                      program::Collective::ALL_GATHER}) {
      program::Entry &entry = *program.add_entries();
      program::Collective &collective = *entry.add_commands()->mutable_collective();
      collective.set_kind(kind);
      collective.set_group(group);
      Transfer &transfer = *collective.add_transfers();
      *transfer.mutable_input() = kind == program::Collective::ALL_GATHER ? share : whole;
      *transfer.mutable_output() = kind == program::Collective::REDUCE_SCATTER ? share : whole;
      transfer.set_elements(elements);
      transfer.set_unit(abi::kShareUnit);
      entry.set_name(names.emplace_back(describeCollective(collective)));
    }
  }
  return names;
}

double timeRuns(const std::string &entry, int runs, Device &device) {
  Stopwatch watch;
  for (int run = 0; run < runs; ++run)
    device.run(entry);
  device.get<float>(kLoad);
  return watch.seconds() / runs;
}

} // namespace

std::vector<std::string> checkCollectives(const Place &place, int64_t loadBytes,
                                          const DeviceOpener &open, Findings &findings) {
  program::Program program;
  std::vector<Exchange> exchanges = addExchanges(program, place);
  std::vector<std::string> loads;
  if (place.getSize(kWorld) > 1)
    loads = addLoads(program, place, loadBytes);
  std::unique_ptr<Device> device = open(program);
  for (const Exchange &exchange : exchanges)
    check(exchange, *device, findings);
  findings.report();

  std::vector<std::string> lines = device->getDetails();
  std::erase_if(lines, [](const std::string &line) { return !line.starts_with("Collectives"); });
  for (const std::string &entry : loads) {
    timeRuns(entry, 1, *device);
    double rate = static_cast<double>(loadBytes) / timeRuns(entry, kTimedRuns, *device);
    lines.push_back(
        fmt::format("{} of {}: {:.2f} GB/s", entry, formatBytes(loadBytes), rate / 1e9));
  }
  return lines;
}

} // namespace eve::runtime
