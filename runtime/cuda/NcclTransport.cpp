#include "runtime/cuda/NcclTransport.h"

#include "runtime/cuda/Communicators.h"
#include "runtime/cuda/Driver.h"

#include <fmt/format.h>

#include <array>

namespace eve::runtime {
namespace {

constexpr nccl::Reduction kSum = nccl::Reduction::Sum;

nccl::DataType getType(Element element) {
  switch (element) {
  case Element::BF16:
    return nccl::DataType::BF16;
  case Element::F16:
    return nccl::DataType::F16;
  case Element::I32:
    return nccl::DataType::I32;
  case Element::F32:
    break;
  }
  return nccl::DataType::F32;
}

std::string describeCall(const Collective &collective) {
  constexpr std::array kNames{"all_reduce", "all_gather", "reduce_scatter", "all_to_all"};
  return fmt::format("the {} over {}", kNames.at(static_cast<size_t>(collective.kind)),
                     describeGroup(collective.group));
}

/// 0 if it needs no padded copy.
int64_t getRoom(Collective::Kind kind, const Transfer &transfer, int64_t members) {
  constexpr int64_t kAlignment = 256;
  if (kind != Collective::Kind::AllGather && kind != Collective::Kind::ReduceScatter)
    return 0;
  int64_t elements = getShare(transfer.elements, members, transfer.unit, 0).count * members;
  if (elements == transfer.elements)
    return 0;
  return (elements * getElementBytes(transfer.element) + kAlignment - 1) / kAlignment * kAlignment;
}

/// Makes the calls for one tensor of a collective.
struct Calls {
  void allReduce() const {
    library.allReduce(transfer.input, transfer.output, transfer.elements, type, kSum, communicator,
                      stream);
  }

  void allGather() const {
    library.allGather(padded ? getPaddedShare() : transfer.input, padded ? padded : transfer.output,
                      getCount(), type, communicator, stream);
  }

  void reduceScatter() const {
    library.reduceScatter(padded ? padded : transfer.input,
                          padded ? getPaddedShare() : transfer.output, getCount(), type, kSum,
                          communicator, stream);
  }

  void allToAll() const {
    for (int peer = 0; peer < members; ++peer) {
      for (Run run : transfer.sends[peer])
        if (run.count > 0)
          library.send(transfer.input + run.first * elementBytes, run.count, type, peer,
                       communicator, stream);
      for (Run run : transfer.receives[peer])
        if (run.count > 0)
          library.receive(transfer.output + run.first * elementBytes, run.count, type, peer,
                          communicator, stream);
    }
  }

  void pad(Collective::Kind kind) const {
    if (kind == Collective::Kind::AllGather)
      copy(getPaddedShare(), transfer.input, share.count);
    else
      copy(padded, transfer.input, transfer.elements);
  }

  void unpad(Collective::Kind kind) const {
    if (kind == Collective::Kind::AllGather)
      copy(transfer.output, padded, transfer.elements);
    else
      copy(transfer.output, getPaddedShare(), share.count);
  }

  void copy(std::byte *to, const std::byte *from, int64_t elements) const {
    if (elements > 0)
      cu::getDriver().copy(cu::toPointer(to), cu::toPointer(from), elements * elementBytes, stream);
  }

  int64_t getCount() const { return getShare(transfer.elements, members, transfer.unit, 0).count; }
  std::byte *getPaddedShare() const { return padded + index * getCount() * elementBytes; }

  const Transfer &transfer;
  nccl::Communicator communicator;
  cu::Stream stream;
  int64_t members, index;
  /// Null if it needs no padded copy.
  std::byte *padded;
  Run share = getShare(transfer.elements, members, transfer.unit, index);
  const nccl::Library &library = nccl::getLibrary();
  nccl::DataType type = getType(transfer.element);
  int64_t elementBytes = getElementBytes(transfer.element);
};

class NcclTransport final : public Transport {
public:
  NcclTransport(Cluster &cluster, const Place &place, const GroupsInUse &groups, cu::Stream stream,
                double timeoutSeconds)
      : place(place), stream(stream), stalls(timeoutSeconds, stream),
        communicators(cluster, place, groups.all, stalls) {
    if (groups.paddedBytes > 0) {
      padding = cu::allocate(groups.paddedBytes);
      cu::getDriver().fill(cu::toPointer(padding.get()), 0, groups.paddedBytes, stream);
    }
    for (Group group : groups.all)
      connect(group, groups.withAllToAll.contains(group));
  }

  std::string describe() const override {
    return "NCCL " + nccl::getLibrary().version + " from " + nccl::getLibrary().path;
  }

  void perform(const Collective &collective) override {
    stalls.follow(describeCall(collective), [&] { enqueue(collective); });
  }

private:
  std::vector<Calls> prepare(const Collective &collective) const {
    int64_t members = place.getSize(collective.group), used = 0;
    std::vector<Calls> bucket;
    for (const Transfer &transfer : collective.transfers) {
      int64_t room = getRoom(collective.kind, transfer, members);
      bucket.push_back({transfer, communicators.get(collective.group), stream, members,
                        place.getIndex(collective.group),
                        room > 0 ? padding.get() + used : nullptr});
      used += room;
    }
    return bucket;
  }

  void enqueue(const Collective &collective) const {
    std::vector<Calls> bucket = prepare(collective);
    for (const Calls &calls : bucket)
      if (calls.padded)
        calls.pad(collective.kind);
    nccl::getLibrary().startGroup();
    for (const Calls &calls : bucket) {
      switch (collective.kind) {
      case Collective::Kind::AllReduce:
        calls.allReduce();
        break;
      case Collective::Kind::AllGather:
        calls.allGather();
        break;
      case Collective::Kind::ReduceScatter:
        calls.reduceScatter();
        break;
      case Collective::Kind::AllToAll:
        calls.allToAll();
        break;
      }
    }
    nccl::getLibrary().endGroup(); // Only now is the work on the stream.
    for (const Calls &calls : bucket)
      if (calls.padded)
        calls.unpad(collective.kind);
  }

  /// NCCL connects two ranks, and allocates for them, when they first communicate. In an all-to-all
  /// that could be in any step, since it depends on the routing.
  void connect(Group group, bool eachPair) {
    int64_t members = place.getSize(group);
    int64_t bytes = 2 * members * getElementBytes(Element::F32);
    cu::OwnedMemory scratch = cu::allocate(bytes);
    cu::getDriver().fill(cu::toPointer(scratch.get()), 0, bytes, stream);
    Transfer transfer{.input = scratch.get(), .output = scratch.get(), .elements = members};
    perform({Collective::Kind::AllReduce, group, {transfer}});
    for (int64_t peer = 0; peer < members; ++peer) {
      transfer.sends.push_back({{peer, 1}});
      transfer.receives.push_back({{members + peer, 1}});
    }
    if (eachPair)
      perform({Collective::Kind::AllToAll, group, {transfer}});
    cu::getDriver().waitForStream(stream);
  }

  Place place;
  cu::Stream stream;
  cu::OwnedMemory padding;
  StallWatch stalls;
  Communicators communicators;
};

} // namespace

int64_t getPaddedBytes(const Collective &collective, const Place &place) {
  int64_t bytes = 0;
  for (const Transfer &transfer : collective.transfers)
    bytes += getRoom(collective.kind, transfer, place.getSize(collective.group));
  return bytes;
}

std::unique_ptr<Transport> createNcclTransport(Cluster &cluster, const Place &place,
                                               const GroupsInUse &groups, cu::Stream stream,
                                               double timeoutSeconds) {
  return std::make_unique<NcclTransport>(cluster, place, groups, stream, timeoutSeconds);
}

} // namespace eve::runtime
