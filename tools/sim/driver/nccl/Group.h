// The calls that NCCL launches as one operation on a stream.
#pragma once

#include "tools/sim/driver/nccl/Call.h"
#include "tools/sim/driver/nccl/Network.h"

namespace eve::sim::nccl {

class Group {
public:
  Group(std::shared_ptr<const Communicator> communicator, cuda::StreamHandle stream,
        bool isCaptured)
      : communicator(std::move(communicator)), stream(stream), isCaptured(isCaptured) {}

  /// Checks how its memory overlaps with itself and with the other calls'.
  void add(const Call &call);
  /// Blocks until each rank that it involves has launched the matching group.
  void run(Memory &memory, Network &network) const;

  std::shared_ptr<const Communicator> communicator;
  cuda::StreamHandle stream;

private:
  std::vector<const Call *> select(Call::Kind kind, int member) const;
  /// What this rank does with `member`, in an order that both agree on.
  std::vector<const Call *> getCallsWith(int member) const;
  std::string describe(const std::vector<const Call *> &some) const;
  void requireMatch(int member, const std::string &ours, const std::string &theirs) const;

  bool isCaptured;
  std::vector<Call> calls;
};

} // namespace eve::sim::nccl
