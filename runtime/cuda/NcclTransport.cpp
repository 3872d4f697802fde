#include "runtime/cuda/NcclTransport.h"

#include "runtime/cuda/Communicators.h"
#include "runtime/cuda/Driver.h"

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

/// Makes the calls for one tensor of a collective.
struct Calls {
  void allReduce() const {
    library.allReduce(transfer.input, transfer.output, transfer.elements, type, kSum, communicator,
                      stream);
  }

  // NCCL cuts a tensor only into equal shares. Unequal ones go one by one, which sends about as
  // many bytes and needs no padded copy.

  void allGather() const {
    if (isEven())
      return library.allGather(transfer.input, transfer.output, transfer.elements / members, type,
                               communicator, stream);
    forEachShare([&](int owner, Run share) {
      std::byte *place = transfer.output + share.first * elementBytes;
      library.broadcast(owner == index ? transfer.input : place, place, share.count, type, owner,
                        communicator, stream);
    });
  }

  void reduceScatter() const {
    if (isEven())
      return library.reduceScatter(transfer.input, transfer.output, transfer.elements / members,
                                   type, kSum, communicator, stream);
    forEachShare([&](int owner, Run share) {
      library.reduce(transfer.input + share.first * elementBytes,
                     owner == index ? transfer.output : nullptr, share.count, type, kSum, owner,
                     communicator, stream);
    });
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

  bool isEven() const {
    return getShareCapacity(transfer.elements, members, transfer.unit) * members ==
           transfer.elements;
  }

  void forEachShare(auto action) const {
    for (int owner = 0; owner < members; ++owner)
      if (Run share = getShare(transfer.elements, members, transfer.unit, owner); share.count > 0)
        action(owner, share);
  }

  const Transfer &transfer;
  nccl::Communicator communicator;
  cu::Stream stream;
  int64_t members, index;
  const nccl::Library &library = nccl::getLibrary();
  nccl::DataType type = getType(transfer.element);
  int64_t elementBytes = getElementBytes(transfer.element);
};

class NcclTransport final : public Transport {
public:
  NcclTransport(Cluster &cluster, const Place &place, const GroupsInUse &groups, cu::Stream stream)
      : place(place), stream(stream), communicators(cluster, place, groups.all) {
    for (Group group : groups.all)
      connect(group, groups.withAllToAll.contains(group));
  }

  std::string describe() const override {
    return "NCCL " + nccl::getLibrary().version + " from " + nccl::getLibrary().path;
  }

  void perform(const Collective &collective) override {
    nccl::getLibrary().startGroup();
    for (const Transfer &transfer : collective.transfers) {
      Calls calls{transfer, communicators.get(collective.group), stream,
                  place.getSize(collective.group), place.getIndex(collective.group)};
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
    nccl::getLibrary().endGroup();
  }

private:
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
  Communicators communicators;
};

} // namespace

std::unique_ptr<Transport> createNcclTransport(Cluster &cluster, const Place &place,
                                               const GroupsInUse &groups, cu::Stream stream) {
  return std::make_unique<NcclTransport>(cluster, place, groups, stream);
}

} // namespace eve::runtime
