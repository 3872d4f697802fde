#include "runtime/report/MetricsLog.h"

#include <fstream>

namespace eve::runtime {

MetricsLog::MetricsLog(const Path &path, int64_t step,
                       const std::function<void(const LogLine &)> &recall)
    : file(File::openToAppend(path)) {
  int64_t kept = 0;
  std::ifstream lines(path);
  // A line that the end of the file cuts short sets eof.
  for (std::string text; step > 0 && std::getline(lines, text) && !lines.eof();) {
    if (std::optional<LogLine> line = parseLine(text)) {
      if (line->step > step)
        break;
      if (line->has(kValidationKey))
        validatedStep = line->step;
      recall(*line);
    }
    kept += std::ssize(text) + 1;
  }
  file.truncate(kept);
}

void MetricsLog::add(const LogLine &line) {
  file.write(formatLine(line));
  if (line.has(kValidationKey))
    validatedStep = line.step;
}

} // namespace eve::runtime
