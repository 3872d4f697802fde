#pragma once

#include "runtime/cuda/Driver.h"
#include "runtime/device/Device.h"

#include <optional>

namespace eve::runtime {

/// Times the phases of steps on the card itself, with an event wherever the phase changes.
class CardClock {
public:
  explicit CardClock(cu::Stream stream) : stream(stream) {}

  /// The work that is enqueued from now on counts as `phase`, or as nothing.
  void enter(std::optional<StepPhase> phase);
  /// As `Device::takeTimes`.
  std::function<PhaseTimes()> take();

private:
  struct Mark {
    cu::OwnedEvent event;
    /// Of the time up to the next mark.
    std::optional<StepPhase> phase;
  };

  cu::Stream stream;
  std::vector<Mark> marks;
  /// Events that have been read, so that a steady step creates none.
  std::vector<cu::OwnedEvent> spare;
};

} // namespace eve::runtime
