#include "runtime/cuda/CardCourier.h"

#include "runtime/device/Collectives.h"
#include "runtime/program/Commands.h"
#include "runtime/program/Shares.h"

namespace eve::runtime {
namespace {

struct Copy {
  void enqueue(cu::Stream stream) const {
    const cu::Driver &driver = cu::getDriver();
    if (bytes == 0 || from.start == to.start)
      return;
    if (from.host && !to.host)
      driver.copyToDevice(to.start, from.host, bytes, stream);
    else if (to.host && !from.host)
      driver.copyToHost(to.host, from.start, bytes, stream);
    else
      driver.copy(to.start, from.start, bytes, stream);
  }

  CardRegion from, to;
  int64_t bytes = 0;
};

GroupsInUse findGroups(const program::Program &program, std::span<const int> entries,
                       const CardRanks &ranks) {
  GroupsInUse groups;
  for (int entry : entries) {
    for (const program::Command &command : program.entries(entry).commands()) {
      const program::Collective &collective = command.collective();
      if (!command.has_collective() || !ranks.needsTransport(collective.group()))
        continue;
      groups.all.insert(collective.group());
      Collective sizes = bindCollective(collective, [](const auto &) { return nullptr; });
      groups.paddedBytes = std::max(groups.paddedBytes, getPaddedBytes(sizes, ranks.place));
      if (collective.kind() == program::Collective::ALL_TO_ALL)
        groups.withAllToAll.insert(collective.group());
    }
  }
  return groups;
}

/// All that a collective does in a group of one.
void copyAlone(const Collective &collective, cu::Stream stream) {
  for (const Transfer &transfer : collective.transfers) {
    auto copy = [&, size = getElementBytes(transfer.element)](Run from, int64_t to) {
      Copy{{cu::toPointer(transfer.input) + from.first * size},
           {cu::toPointer(transfer.output) + to * size},
           from.count * size}
          .enqueue(stream);
    };
    if (collective.kind != Collective::Kind::AllToAll)
      copy({0, transfer.elements}, 0);
    else
      for (size_t run = 0; run < transfer.sends[0].size(); ++run)
        copy(transfer.sends[0][run], transfer.receives[0][run].first);
  }
}

/// A share that lies in the host's memory is first copied to its place in the gather's output.
std::vector<Copy> uploadShares(Collective &gather, const program::Collective &described,
                               const CudaMemory &memory, int entry, const Place &place) {
  std::vector<Copy> uploads;
  for (int index = 0; index < described.transfers_size(); ++index) {
    CardRegion input = memory.resolve(entry, described.transfers(index).input());
    if (gather.kind != Collective::Kind::AllGather || !input.host)
      continue;
    Transfer &transfer = gather.transfers[index];
    Run share = getShare(transfer.elements, place.getSize(gather.group), transfer.unit,
                         place.getIndex(gather.group));
    int64_t size = getElementBytes(transfer.element);
    transfer.input = transfer.output + share.first * size;
    uploads.push_back({input, {cu::toPointer(transfer.input)}, share.count * size});
  }
  return uploads;
}

} // namespace

CardCourier::CardCourier(const program::Program &program, std::span<const int> entries,
                         const CardRanks &ranks, const Card &card, cu::Stream kernels,
                         Staging &staging)
    : program(program), ranks(ranks), kernels(kernels), staging(staging),
      stream(cu::createStream(cu::kHighPriority)) {
  if (GroupsInUse groups = findGroups(program, entries, ranks); !groups.all.empty())
    transport = ranks.openTransport(card, groups, stream.get());
}

CardCourier::~CardCourier() { cu::getDriver().waitForStream.unchecked(stream.get()); }

CardStep CardCourier::bind(const CudaMemory &memory, int entry, int index) {
  const program::Entry &described = program.entries(entry);
  const program::Command &command = described.commands(index);
  if (command.has_collective())
    return bindCollective(memory, entry, index);
  if (command.has_copy()) {
    Copy copy{memory.resolve(entry, command.copy().from()),
              memory.resolve(entry, command.copy().to()),
              getCopiedBytes(command.copy(), ranks.place)};
    return {&command, "copy", {[this, copy] { copy.enqueue(kernels); }}};
  }
  auto ending = endings.find({entry, command.wait()});
  if (ending == endings.end()) // Its collective was done on the kernels' stream.
    return {};
  auto wait = [this, event = ending->second.get()] { cu::getDriver().makeWait(kernels, event, 0); };
  const program::Command &started = described.commands(static_cast<int>(command.wait()));
  return {&command, describeCollective(started.collective()), {wait}, /*isCapturable=*/false};
}

CardStep CardCourier::bindCollective(const CudaMemory &memory, int entry, int index) {
  const program::Command &command = program.entries(entry).commands(index);
  const program::Collective &described = command.collective();
  Collective bound = runtime::bindCollective(described, [&](const program::Address &address) {
    return cu::toBytes(memory.resolve(entry, address).start);
  });
  std::vector<Copy> uploads = uploadShares(bound, described, memory, entry, ranks.place);
  bool isAlone = !ranks.needsTransport(bound.group);
  if (isAlone && uploads.empty() && !described.has_ends())
    return {
        &command, describeCollective(described), {[this, bound] { copyAlone(bound, kernels); }}};

  cu::Event ending = (endings[{entry, index}] = cu::createEvent(cu::kEventDisableTiming)).get();
  auto start = [=, this, &described, setRuns = bindRuns(memory, entry, described)]() mutable {
    const cu::Driver &driver = cu::getDriver();
    setRuns(bound);
    driver.recordEvent(inputsReady.get(), kernels);
    driver.makeWait(stream.get(), inputsReady.get(), 0);
    for (const Copy &upload : uploads)
      upload.enqueue(stream.get());
    if (isAlone)
      copyAlone(bound, stream.get());
    else
      transport->perform(bound);
    driver.recordEvent(ending, stream.get());
    if (!described.in_background())
      driver.makeWait(kernels, ending, 0);
  };
  return {&command, describeCollective(described), {start}, /*isCapturable=*/false};
}

std::function<void(Collective &)> CardCourier::bindRuns(const CudaMemory &memory, int entry,
                                                        const program::Collective &described) {
  if (!described.has_ends())
    return [](Collective &) {};
  auto [known, isFirst] = ends.try_emplace({entry, described.ends().SerializeAsString()},
                                           countEnds(described, ranks.place));
  return [this, &described, &values = known->second, isFirst,
          onCard = memory.resolve(entry, described.ends()).start](Collective &collective) {
    if (isFirst)
      staging.read(onCard, std::as_writable_bytes(std::span(values)));
    setRuns(collective, described, values, ranks.place);
  };
}

} // namespace eve::runtime
