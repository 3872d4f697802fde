// Streams, events and graphs.
#include "tools/sim/driver/cuda/Call.h"

namespace eve::sim::cuda {

/// The work that the host asks about when it waits for the stream or queries it.
static Clock observe(Machine &machine, StreamHandle handle) {
  const Stream &stream = machine.streams[handle];
  require(!stream.captured, "the stream is being captured");
  machine.streams.requireSafeFromCapture();
  return machine.streams.getFrontier(stream);
}

static Clock observe(Machine &machine, EventHandle handle) {
  const Event &event = machine.events[handle];
  require(!event.captured, "the event was last recorded in a capture");
  machine.streams.requireSafeFromCapture();
  return event.clock;
}

template <typename Handle>
static Result synchronize(const char *name, Handle handle) {
  return callInContext(name, [&](Machine &machine) { machine.wait(observe(machine, handle)); });
}

template <typename Handle>
static Result query(const char *name, Handle handle) {
  return callInContext(name, [&](Machine &machine) {
    return machine.poll(observe(machine, handle)) ? Result::Success : Result::NotReady;
  });
}

static Result create(const char *name, StreamHandle *stream, unsigned flags) {
  return callInContext(name, [&](Machine &machine) {
    requireFlags(flags, kStreamNonBlocking);
    output(stream) = machine.streams.create(/*blocking=*/flags == 0);
  });
}

Result streamCreate(StreamHandle *stream, unsigned flags) {
  return create("cuStreamCreate", stream, flags);
}

/// A priority is a hint, and any number is one.
Result streamCreateWithPriority(StreamHandle *stream, unsigned flags, int) {
  return create("cuStreamCreateWithPriority", stream, flags);
}

Result streamDestroy(StreamHandle stream) {
  return callInContext("cuStreamDestroy",
                       [&](Machine &machine) { machine.streams.destroy(stream); });
}

Result streamSynchronize(StreamHandle stream) { return synchronize("cuStreamSynchronize", stream); }

Result streamQuery(StreamHandle stream) { return query("cuStreamQuery", stream); }

Result streamWaitEvent(StreamHandle stream, EventHandle event, unsigned flags) {
  return callInContext("cuStreamWaitEvent", [&](Machine &machine) {
    requireFlags(flags, 0);
    machine.streams.makeWait(machine.streams[stream], machine.events[event]);
  });
}

Result eventCreate(EventHandle *event, unsigned flags) {
  return callInContext("cuEventCreate", [&](Machine &machine) {
    requireFlags(flags, kEventBlockingSync | kEventDisableTiming);
    output(event) =
        machine.events.add(std::make_shared<Event>(Event{(flags & kEventDisableTiming) == 0}));
  });
}

Result eventDestroy(EventHandle event) {
  return callInContext("cuEventDestroy", [&](Machine &machine) { machine.events.remove(event); });
}

Result eventRecord(EventHandle event, StreamHandle stream) {
  return callInContext("cuEventRecord", [&](Machine &machine) {
    machine.streams.record(machine.events[event], machine.streams[stream]);
  });
}

Result eventSynchronize(EventHandle event) { return synchronize("cuEventSynchronize", event); }

Result eventQuery(EventHandle event) { return query("cuEventQuery", event); }

static Result measure(Machine &machine, float *milliseconds, EventHandle start, EventHandle end) {
  for (EventHandle handle : {start, end}) {
    require(machine.events[handle].timed, "an event was created with CU_EVENT_DISABLE_TIMING");
    require(machine.events[handle].recorded, "an event was never recorded");
  }
  if (!machine.scheduler.isFinished(observe(machine, start)) ||
      !machine.scheduler.isFinished(observe(machine, end)))
    return Result::NotReady;
  output(milliseconds) = 1000 * (*machine.events[end].seconds - *machine.events[start].seconds);
  return Result::Success;
}

Result eventElapsedTime(float *milliseconds, EventHandle start, EventHandle end) {
  return callInContext("cuEventElapsedTime", [&](Machine &machine) {
    return measure(machine, milliseconds, start, end);
  });
}

Result eventElapsedTimeV2(float *milliseconds, EventHandle start, EventHandle end) {
  return callInContext("cuEventElapsedTime_v2", [&](Machine &machine) {
    require(machine.options.driverVersion >= 12080, "drivers before CUDA 12.8 do not have it");
    return measure(machine, milliseconds, start, end);
  });
}

Result streamBeginCapture(StreamHandle stream, CaptureMode mode) {
  return callInContext("cuStreamBeginCapture", [&](Machine &machine) {
    require(mode <= CaptureMode::Relaxed, "there is no capture mode {}", unsigned(mode));
    machine.streams.beginCapture(machine.streams[stream], mode);
    machine.log(HostCall::Kind::Capture);
  });
}

Result streamEndCapture(StreamHandle stream, GraphHandle *graph) {
  return callInContext("cuStreamEndCapture", [&](Machine &machine) {
    output(graph) = machine.graphs.add(
        std::make_shared<Graph>(machine.streams.endCapture(machine.streams[stream])));
  });
}

Result streamIsCapturing(StreamHandle stream, CaptureStatus *status) {
  return callInContext("cuStreamIsCapturing", [&](Machine &machine) {
    output(status) = machine.streams[stream].captured ? CaptureStatus::Active : CaptureStatus::None;
  });
}

Result graphDestroy(GraphHandle graph) {
  return callInContext("cuGraphDestroy", [&](Machine &machine) { machine.graphs.remove(graph); });
}

Result graphInstantiate(GraphExecHandle *exec, GraphHandle graph, unsigned long long flags) {
  return callInContext("cuGraphInstantiate", [&](Machine &machine) {
    requireFlags(flags, 0);
    machine.streams.requireSafeFromCapture();
    output(exec) = machine.graphExecs.add(
        std::make_shared<GraphExec>(machine.streams.instantiate(machine.graphs[graph])));
    machine.log(HostCall::Kind::Allocate);
  });
}

Result graphLaunch(GraphExecHandle exec, StreamHandle stream) {
  return callInContext("cuGraphLaunch", [&](Machine &machine) {
    machine.mapped.giveToCard(machine.scheduler.getFinished());
    machine.streams.launch(machine.graphExecs[exec], machine.streams[stream]);
    machine.log(HostCall::Kind::GraphLaunch);
  });
}

Result graphExecDestroy(GraphExecHandle exec) {
  return callInContext("cuGraphExecDestroy",
                       [&](Machine &machine) { machine.graphExecs.remove(exec); });
}

} // namespace eve::sim::cuda
