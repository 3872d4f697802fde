#include "compiler/driver/Traffic.h"

#include "runtime/program/Abi.h"
#include "runtime/program/Commands.h"
#include "runtime/transport/Transport.h"

namespace eve {

/// What one member has for all, itself included.
static int64_t getWholeBytes(const program::Entry &entry, const program::Collective &collective,
                             const program::Transfer &transfer) {
  if (collective.kind() != program::Collective::ALL_TO_ALL)
    return transfer.elements() *
           runtime::getElementBytes(static_cast<runtime::Element>(transfer.element()));
  // The buffer on the experts' side has room for the worst case, but the tokens' own is full.
  const program::Address &own = collective.returns() ? transfer.output() : transfer.input();
  return entry.buffers(static_cast<int>(own.buffer())).bytes() - own.offset();
}

static int64_t getSentBytes(const program::Entry &entry, const program::Collective &collective,
                            int64_t members) {
  int64_t whole = 0;
  for (const program::Transfer &transfer : collective.transfers())
    whole += getWholeBytes(entry, collective, transfer);
  int64_t rounds = collective.kind() == program::Collective::ALL_REDUCE ? 2 : 1;
  return rounds * (whole - whole / members);
}

std::map<std::string, Traffic> getStepTraffic(const program::Program &program,
                                              const runtime::Place &place, int64_t microSteps) {
  std::map<std::string, Traffic> traffic;
  for (const program::Entry &entry : program.entries()) {
    bool isMicroStep = entry.name() == abi::entry::kMicroStep;
    if (!isMicroStep && entry.name() != abi::entry::kUpdate)
      continue;
    for (const program::Command &command : entry.commands()) {
      int64_t members = place.getSize(command.collective().group());
      if (members == 1)
        continue;
      int64_t times = isMicroStep && !command.only_when_last() ? microSteps : 1;
      Traffic &kind = traffic[runtime::describeCollective(command.collective())];
      kind.collectives += times;
      kind.bytes += times * getSentBytes(entry, command.collective(), members);
    }
  }
  return traffic;
}

} // namespace eve
