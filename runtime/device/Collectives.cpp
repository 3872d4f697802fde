#include "runtime/device/Collectives.h"

namespace eve::runtime {

/// By member.
using Runs = std::vector<std::vector<Run>>;

Collective bindCollective(const program::Collective &described,
                          const std::function<std::byte *(const program::Address &)> &resolve) {
  // The schema numbers kinds and elements as Transport.h does.
  Collective collective{static_cast<Collective::Kind>(described.kind()), described.group()};
  for (const program::Transfer &transfer : described.transfers())
    collective.transfers.push_back({resolve(transfer.input()), resolve(transfer.output()),
                                    static_cast<Element>(transfer.element()), transfer.elements(),
                                    std::max<int64_t>(transfer.unit(), 1)});
  return collective;
}

int64_t countEnds(const program::Collective &described, const Place &place) {
  return place.getSize(described.group()) * described.experts();
}

static Runs toElements(Runs rows, int64_t rowElements) {
  for (std::vector<Run> &runs : rows)
    for (Run &run : runs)
      run = {run.first * rowElements, run.count * rowElements};
  return rows;
}

void setRuns(Collective &collective, const program::Collective &described,
             std::span<const int32_t> ends, const Place &place) {
  int64_t members = place.getSize(described.group()), self = place.getIndex(described.group());
  int64_t experts = described.experts(), each = experts / members;
  auto getRows = [&](int64_t sender, int64_t expert) {
    int64_t first = expert == 0 ? 0 : ends[sender * experts + expert - 1];
    return Run{first, ends[sender * experts + expert] - first};
  };

  Runs withSender(members), withExperts(members);
  for (int64_t expert = 0; expert < experts; ++expert)
    if (Run rows = getRows(self, expert); rows.count > 0)
      withSender[expert / each].push_back(rows);
  int64_t next = 0;
  for (int64_t expert = self * each; expert < (self + 1) * each; ++expert) {
    for (int64_t sender = 0; sender < members; ++sender) {
      int64_t count = getRows(sender, expert).count;
      if (count > 0)
        withExperts[sender].push_back({next, count});
      next += count;
    }
  }

  for (Transfer &transfer : collective.transfers) {
    transfer.sends = toElements(withSender, transfer.elements);
    transfer.receives = toElements(withExperts, transfer.elements);
    if (described.returns())
      std::swap(transfer.sends, transfer.receives);
  }
}

} // namespace eve::runtime
