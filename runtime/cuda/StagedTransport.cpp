#include "runtime/cuda/StagedTransport.h"

#include "runtime/cuda/Staging.h"

#include <algorithm>

namespace eve::runtime {
namespace {

/// The host's copy of a tensor on the card, at the same offsets. It only ever grows.
class Mirror {
public:
  /// Only `runs` are ever copied.
  std::byte *cover(const std::byte *tensor, Element element, const std::vector<Run> &runs) {
    onCard = cu::toPointer(tensor);
    ranges.clear();
    for (Run run : runs) {
      int64_t size = getElementBytes(element);
      ranges.push_back({run.first * size, run.count * size});
      bytes.resize(std::max(std::ssize(bytes), (run.first + run.count) * size));
    }
    return bytes.data();
  }

  void fetch(Staging &staging) {
    for (auto [first, count] : ranges)
      staging.read(onCard + first, std::span(bytes).subspan(first, count));
  }

  void store(Staging &staging) const {
    for (auto [first, count] : ranges)
      staging.write(onCard + first, std::span(bytes).subspan(first, count));
  }

private:
  cu::Pointer onCard = 0;
  /// In bytes.
  std::vector<Run> ranges;
  std::vector<std::byte> bytes;
};

std::vector<Run> flatten(const std::vector<std::vector<Run>> &byMember) {
  std::vector<Run> all;
  for (const std::vector<Run> &runs : byMember)
    all.insert(all.end(), runs.begin(), runs.end());
  return all;
}

class StagedTransport final : public Transport {
public:
  StagedTransport(std::unique_ptr<Transport> host, const Place &place, cu::Stream stream)
      : host(std::move(host)), place(place), staging(stream) {}

  std::string describe() const override { return "the host, over " + host->describe(); }

  void perform(const Collective &collective) override {
    Collective onHost = collective;
    mirrors.resize(std::max(mirrors.size(), onHost.transfers.size()));
    for (size_t index = 0; index < onHost.transfers.size(); ++index) {
      Transfer &transfer = onHost.transfers[index];
      auto [read, written] = getRuns(onHost, transfer);
      auto &[input, output] = mirrors[index];
      transfer.input = input.cover(transfer.input, transfer.element, read);
      transfer.output = output.cover(transfer.output, transfer.element, written);
      input.fetch(staging);
    }
    host->perform(onHost);
    for (size_t index = 0; index < onHost.transfers.size(); ++index)
      mirrors[index].second.store(staging);
  }

private:
  /// Of the input and of the output.
  std::pair<std::vector<Run>, std::vector<Run>> getRuns(const Collective &collective,
                                                        const Transfer &transfer) const {
    using enum Collective::Kind;
    if (collective.kind == AllToAll)
      return {flatten(transfer.sends), flatten(transfer.receives)};
    Run whole{0, transfer.elements};
    Run share{0, getShare(transfer.elements, place.getSize(collective.group), transfer.unit,
                          place.getIndex(collective.group))
                     .count};
    return {{collective.kind == AllGather ? share : whole},
            {collective.kind == ReduceScatter ? share : whole}};
  }

  std::unique_ptr<Transport> host;
  Place place;
  Staging staging;
  /// Of the input and the output of each transfer of a bucket.
  std::vector<std::pair<Mirror, Mirror>> mirrors;
};

} // namespace

std::unique_ptr<Transport> createStagedTransport(std::unique_ptr<Transport> host,
                                                 const Place &place, cu::Stream stream) {
  return std::make_unique<StagedTransport>(std::move(host), place, stream);
}

} // namespace eve::runtime
