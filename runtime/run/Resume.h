// Decides where a run goes on from.
#pragma once

#include "runtime/run/RunFolder.h"

namespace eve::runtime {

struct ResumePoint {
  /// Empty if no run has begun here.
  std::optional<Record> record;
  /// Empty also for a run that died before it saved, and for a finished run that kept none.
  std::optional<Checkpoint> checkpoint;
  /// A PyTorch script's checkpoint, which the run is to take over.
  Path foreign = {};
  /// Whether what the folder holds belongs with `checkpoint`, and may be continued.
  bool isOwn = false;
  /// Whether nothing is left to do, unless the settings change.
  bool isFinished = false;

  /// Whether the run has no step of its own to keep.
  bool isAfresh() const { return !checkpoint && !isFinished; }
};

/// `source` is the checkpoint or run that --resume names. If it is empty, the run starts afresh
/// only if nothing was ever saved in `folder`. The leader decides for all.
ResumePoint findResumePoint(const RunFolder &folder, const Path &source, Console &console,
                            Team &team);

} // namespace eve::runtime
