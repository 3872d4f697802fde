#pragma once

#include "runtime/device/Device.h"
#include "runtime/program/Abi.h"
#include "runtime/program/Mesh.h"
#include "runtime/program/program.pb.h"

#include <optional>

namespace eve::runtime {

/// What the time of `command` counts as. Empty if its entry is no part of a training step.
inline std::optional<StepPhase> getStepPhase(const program::Entry &entry,
                                             const program::Command &command, const Place &place) {
  bool isUpdate = entry.name() == abi::entry::kUpdate;
  if (!isUpdate && abi::entry::getOriginal(entry.name()) != abi::entry::kMicroStep)
    return std::nullopt;
  const program::Command &started =
      command.has_wait() ? entry.commands(static_cast<int>(command.wait())) : command;
  if (started.has_collective() && place.getSize(started.collective().group()) > 1)
    return StepPhase::Communication;
  if (isUpdate)
    return StepPhase::Update;
  return command.is_backward() ? StepPhase::Backward : StepPhase::Forward;
}

} // namespace eve::runtime
