#include "runtime/transport/Rounds.h"

#include "runtime/support/Error.h"
#include "runtime/transport/Routes.h"

#include <array>

namespace eve::runtime {
namespace {

using enum Collective::Kind;

constexpr std::array kKindNames{"an all-reduce", "an all-gather", "a reduce-scatter",
                                "an all-to-all"};

/// Starts each cell. Only a collective's first round fills it in.
struct alignas(64) Header {
  Collective::Kind kind;
  uint64_t digest;
  /// The most bytes that the sender has for any member.
  int64_t longest;
};

/// `sum` may be one of the terms.
template <typename Vector>
void addAt(std::span<const std::byte *const> terms, std::byte *sum, int64_t offset) {
  Vector total, term;
  std::memcpy(&total, terms[0] + offset, sizeof(total));
  for (const std::byte *each : terms.subspan(1)) {
    std::memcpy(&term, each + offset, sizeof(term));
    total += term;
  }
  std::memcpy(sum + offset, &total, sizeof(total));
}

void addInOrder(std::span<const std::byte *const> terms, std::span<std::byte> sum) {
  using Vector [[gnu::vector_size(128)]] = float;
  size_t offset = 0;
  for (; offset + sizeof(Vector) <= sum.size(); offset += sizeof(Vector))
    addAt<Vector>(terms, sum.data(), offset);
  for (; offset < sum.size(); offset += sizeof(float))
    addAt<float>(terms, sum.data(), offset);
}

void copyAll(Source &source, Sink &sink) {
  source.advance(source.getBytesLeft(), [&](std::span<const std::byte> stretch, int64_t) {
    sink.copyFrom(stretch.data(), std::ssize(stretch));
  });
}

class Rounds {
public:
  Rounds(Collective::Kind kind, Routes &routes, Link &link, std::span<const int64_t> ranks,
         int64_t self)
      : kind(kind), routes(routes), link(link), ranks(ranks), self(self),
        room(link.getCellBytes() - static_cast<int64_t>(sizeof(Header))), sizes(ranks.size()),
        terms(ranks.size()) {
    for (int64_t member = 0; member < std::ssize(ranks); ++member)
      if (member != self)
        others.push_back(member);
  }

  void run() {
    writeHeaders();
    for (int64_t done = 0; done == 0 || done < longest; done += room) {
      if (kind == AllGather)
        broadcast(routes.sources[self].copyTo(getOutbox(self), room));
      else
        scatter();
      if (done == 0)
        checkHeaders();
      if (kind == AllReduce || kind == ReduceScatter)
        reduce();
      if (kind != ReduceScatter)
        for (int64_t member : others)
          routes.sinks[member].copyFrom(getInbox(member), room);
    }
  }

private:
  std::byte *getOutbox(int64_t member) { return link.getOutbox(member) + sizeof(Header); }
  const std::byte *getInbox(int64_t member) { return link.getInbox(member) + sizeof(Header); }

  void broadcast(int64_t bytes) { link.broadcast(sizeof(Header) + bytes); }
  void scatter() {
    for (int64_t member : others)
      sizes[member] = sizeof(Header) + routes.sources[member].copyTo(getOutbox(member), room);
    link.scatter(sizes);
  }

  /// Into every cell, so that even a member that expects another kind of round finds one.
  void writeHeaders() {
    for (const Source &source : routes.sources)
      longest = std::max(longest, source.getBytesLeft());
    for (int64_t member = 0; member < std::ssize(ranks); ++member) {
      Header header{kind, routes.sent[member], longest};
      std::memcpy(link.getOutbox(member), &header, sizeof(header));
    }
  }

  void checkHeaders() {
    for (int64_t member : others) {
      Header header{};
      std::memcpy(&header, link.getInbox(member), sizeof(header));
      auto name = [](Collective::Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); };
      if (header.kind != kind)
        fail("a fault in eve itself: rank {} is in {}, and rank {} in {}", ranks[self], name(kind),
             ranks[member], name(header.kind));
      if (header.digest != routes.expected[member])
        fail("a fault in eve itself: ranks {} and {} disagree on the elements or sizes of {}",
             ranks[self], ranks[member], name(kind));
      longest = std::max(longest, header.longest);
    }
  }

  /// An all-reduce hands the sums on at once, while they are in the cache.
  void reduce() {
    auto add = [&](std::span<const std::byte> own, int64_t offset) {
      for (int64_t member : others)
        terms[member] = getInbox(member) + offset;
      terms[self] = own.data();
      // This member's source and sink have pieces of the same sizes.
      routes.sinks[self].advance(std::ssize(own), [&](std::span<std::byte> sum, int64_t) {
        addInOrder(terms, sum);
        if (kind == AllReduce)
          std::memcpy(getOutbox(self) + offset, sum.data(), sum.size());
      });
    };
    int64_t bytes = routes.sources[self].advance(room, add);
    if (kind == AllReduce)
      broadcast(bytes);
  }

  Collective::Kind kind;
  Routes &routes;
  Link &link;
  std::span<const int64_t> ranks;
  int64_t self;
  std::vector<int64_t> others;
  /// For data, in a cell.
  int64_t room;
  int64_t longest = 0;
  std::vector<int64_t> sizes;
  std::vector<const std::byte *> terms;
};

} // namespace

void performInRounds(const Collective &collective, Link *link, std::span<const int64_t> ranks,
                     int64_t self) {
  Routes routes(collective, self, std::ssize(ranks));
  if (routes.sent[self] != routes.expected[self])
    fail("a fault in eve itself: rank {} sends itself other runs than it receives", ranks[self]);
  if (!link || collective.kind == AllGather || collective.kind == AllToAll) {
    Source own = routes.sources[self];
    copyAll(own, routes.sinks[self]);
  }
  if (link)
    Rounds(collective.kind, routes, *link, ranks, self).run();
}

} // namespace eve::runtime
