// Collectives, sends and receives, and their groups.
#include "tools/sim/driver/nccl/Library.h"

namespace eve::sim::nccl {

using enum Call::Kind;

static void launch(Machine &machine, Library &library, const std::shared_ptr<Group> &group) {
  auto run = [group, &machine, &library](const Operation &) {
    library.pending.pop_front();
    try {
      group->run(machine.memory, library.network);
    } catch (const Violation &violation) {
      stop(fmt::format("NCCL: {}", violation.what()));
    }
  };
  auto onEnqueue = [calls = group.get(), &library](const Operation &operation) {
    require(includes(operation.clock, library.lastLaunch),
            "it does not wait for NCCL's last launch, on another stream, and so can deadlock");
    library.lastLaunch = operation.clock;
    library.pending.push_back({operation.clock, calls});
  };
  machine.submit(group->stream, HostCall::Kind::Launch, 0, {"NCCL", run, onEnqueue});
}

static void endGroup(Machine &machine, Library &library) {
  OpenGroup &open = OpenGroup::get();
  require(open.depth > 0, "no group has been started");
  if (--open.depth == 0 && open.calls)
    launch(machine, library, std::exchange(open.calls, nullptr));
}

Result groupStart() {
  return call("ncclGroupStart", [](Machine &, Library &) { ++OpenGroup::get().depth; });
}

Result groupEnd() { return call("ncclGroupEnd", endGroup); }

static void checkArguments(const Machine &machine, const Call &call) {
  require(call.peer >= 0 && call.peer < call.size, "there is no rank {} among {}", call.peer,
          call.size);
  require(!call.sums() || call.type == DataType::F32 || call.type == DataType::I32,
          "only sums of ncclFloat32 and ncclInt32 are simulated");
  for (auto [what, range] : {std::pair{"the send buffer", call.getInput()},
                             std::pair{"the receive buffer", call.getOutput()}}) {
    if (range.bytes == 0)
      continue;
    machine.requireDeviceRange(what, range.start, range.bytes);
    require(range.start % call.getElementBytes() == 0, "{} is not aligned to its elements", what);
  }
}

static Result enqueue(Call::Kind kind, const void *input, void *output, size_t count, DataType type,
                      Reduction reduction, int peer, CommunicatorHandle handle,
                      cuda::StreamHandle stream) {
  return call(getSymbol(kind), [&](Machine &machine, Library &library) {
    machine.requireContext();
    require(reduction == Reduction::Sum, "only ncclSum is simulated");
    const std::shared_ptr<Communicator> &communicator = library.communicators.share(handle);
    Call next{kind, Address(input), Address(output),    count,
              type, peer,           communicator->rank, communicator->getSize()};
    checkArguments(machine, next);
    if (count == 0 && next.isCollective()) // An empty send, though, needs its receive.
      return;

    OpenGroup &open = OpenGroup::get();
    ++open.depth;
    if (!open.calls)
      open.calls = std::make_shared<Group>(communicator, stream,
                                           machine.streams[stream].captured.has_value());
    require(open.calls->communicator == communicator && open.calls->stream == stream,
            "a group of several communicators or streams is not simulated");
    open.calls->add(next);
    endGroup(machine, library);
  });
}

Result allReduce(const void *input, void *output, size_t count, DataType type, Reduction reduction,
                 CommunicatorHandle communicator, cuda::StreamHandle stream) {
  return enqueue(AllReduce, input, output, count, type, reduction, 0, communicator, stream);
}

Result reduce(const void *input, void *output, size_t count, DataType type, Reduction reduction,
              int root, CommunicatorHandle communicator, cuda::StreamHandle stream) {
  return enqueue(Reduce, input, output, count, type, reduction, root, communicator, stream);
}

Result reduceScatter(const void *input, void *output, size_t count, DataType type,
                     Reduction reduction, CommunicatorHandle communicator,
                     cuda::StreamHandle stream) {
  return enqueue(ReduceScatter, input, output, count, type, reduction, 0, communicator, stream);
}

Result broadcast(const void *input, void *output, size_t count, DataType type, int root,
                 CommunicatorHandle communicator, cuda::StreamHandle stream) {
  return enqueue(Broadcast, input, output, count, type, {}, root, communicator, stream);
}

Result allGather(const void *input, void *output, size_t count, DataType type,
                 CommunicatorHandle communicator, cuda::StreamHandle stream) {
  return enqueue(AllGather, input, output, count, type, {}, 0, communicator, stream);
}

Result send(const void *input, size_t count, DataType type, int peer,
            CommunicatorHandle communicator, cuda::StreamHandle stream) {
  return enqueue(Send, input, nullptr, count, type, {}, peer, communicator, stream);
}

Result receive(void *output, size_t count, DataType type, int peer, CommunicatorHandle communicator,
               cuda::StreamHandle stream) {
  return enqueue(Receive, nullptr, output, count, type, {}, peer, communicator, stream);
}

} // namespace eve::sim::nccl
