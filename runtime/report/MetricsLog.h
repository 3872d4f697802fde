#pragma once

#include "runtime/report/LogLine.h"
#include "runtime/support/File.h"

namespace eve::runtime {

/// metrics.jsonl. Each line goes to the file at once, so that others can follow it.
class MetricsLog {
public:
  /// Goes on after `step`, dropping what an earlier process logged beyond it. `recall` hears each
  /// line that is kept.
  MetricsLog(const Path &path, int64_t step, const std::function<void(const LogLine &)> &recall);

  void add(const LogLine &line);
  bool hasValidation(int64_t step) const { return step == validatedStep; }
  void sync() { file.sync(); }

private:
  File file;
  int64_t validatedStep = -1;
};

} // namespace eve::runtime
