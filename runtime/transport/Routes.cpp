#include "runtime/transport/Routes.h"

#include "runtime/support/Random.h"

#include <stdexcept>

namespace eve::runtime {
namespace {

using enum Collective::Kind;

/// An all-reduce may cut its tensors anywhere, so it does at whole cache lines.
constexpr int64_t kLineElements = 16;

template <typename Byte>
void append(Stream<Byte> &stream, Byte *tensor, Element element, Run run) {
  int64_t bytes = getElementBytes(element);
  stream.append(tensor + run.first * bytes, run.count * bytes);
}

void digest(uint64_t &sum, Element element, int64_t number) {
  sum = mixBits(mixBits(sum + static_cast<uint64_t>(element)) + number);
}

void addRuns(Routes &routes, const Transfer &transfer, int64_t member) {
  for (Run run : transfer.sends.at(member)) {
    append(routes.sources[member], transfer.input, transfer.element, run);
    if (run.count > 0)
      digest(routes.sent[member], transfer.element, run.count);
  }
  for (Run run : transfer.receives.at(member)) {
    append(routes.sinks[member], transfer.output, transfer.element, run);
    if (run.count > 0)
      digest(routes.expected[member], transfer.element, run.count);
  }
}

void addShare(Routes &routes, Collective::Kind kind, const Transfer &transfer, int64_t member,
              int64_t self) {
  if (kind != AllGather && transfer.element != Element::F32)
    throw std::logic_error("only f32 can be summed over ranks");
  int64_t unit = kind == AllReduce ? kLineElements : transfer.unit;
  Run share = getShare(transfer.elements, std::ssize(routes.sources), unit, member);
  Run alone{0, member == self ? share.count : 0};
  append(routes.sources[member], transfer.input, transfer.element,
         kind == AllGather ? alone : share);
  append(routes.sinks[member], transfer.output, transfer.element,
         kind == ReduceScatter ? alone : share);
  for (int64_t number : {transfer.elements, unit})
    digest(routes.sent[member], transfer.element, number);
  routes.expected[member] = routes.sent[member];
}

} // namespace

Routes::Routes(const Collective &collective, int64_t self, int64_t members)
    : sources(members), sinks(members), sent(members), expected(members) {
  for (const Transfer &transfer : collective.transfers)
    for (int64_t member = 0; member < members; ++member)
      if (collective.kind == AllToAll)
        addRuns(*this, transfer, member);
      else
        addShare(*this, collective.kind, transfer, member, self);
}

} // namespace eve::runtime
