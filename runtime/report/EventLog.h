#pragma once

#include "runtime/report/LogLine.h"
#include "runtime/support/File.h"

namespace eve::runtime {

/// TensorBoard's event files, one for each process that trains in a run.
class EventLog {
public:
  /// Goes on after `step`, as metrics.jsonl does: what earlier processes logged beyond it is cut
  /// from their files, and so is that step's validation unless `isValidated`.
  EventLog(const Path &folder, int64_t step, bool isValidated);

  void add(const LogLine &line);
  void sync() { file.sync(); }

private:
  File file;
};

} // namespace eve::runtime
