#pragma once

#include "runtime/cuda/CardEntry.h"
#include "runtime/cuda/CardRanks.h"
#include "runtime/cuda/CudaMemory.h"
#include "runtime/cuda/Staging.h"

namespace eve::runtime {

/// Binds the commands that move data: copies, collectives and waits. All collectives go on one
/// stream of their own, in their commands' order, and events tie that to the kernels' stream.
class CardCourier {
public:
  /// Opens a transport if `entries` need one. All ranks call it together.
  CardCourier(const program::Program &program, std::span<const int> entries, const CardRanks &ranks,
              const Card &card, cu::Stream kernels, Staging &staging);
  ~CardCourier();

  /// An entry's commands must come in order.
  CardStep bind(const CudaMemory &memory, int entry, int index);

  /// Null if there is none.
  const Transport *getTransport() const { return transport.get(); }

private:
  /// What the host knows of the routing that some all-to-alls share.
  using Ends = std::vector<int32_t>;

  CardStep bindCollective(const CudaMemory &memory, int entry, int index);
  /// Gives the all-to-all its runs, reading its ends if it is the first to use them.
  std::function<void(Collective &)> bindRuns(const CudaMemory &memory, int entry,
                                             const program::Collective &described);

  const program::Program &program;
  const CardRanks &ranks;
  cu::Stream kernels;
  Staging &staging;
  cu::OwnedStream stream;
  cu::OwnedEvent inputsReady = cu::createEvent(cu::kEventDisableTiming);
  /// By entry and command.
  std::map<std::pair<int, int64_t>, cu::OwnedEvent> endings;
  /// By entry and serialized address.
  std::map<std::pair<int, std::string>, Ends> ends;
  std::unique_ptr<Transport> transport;
};

} // namespace eve::runtime
