#include "runtime/report/MetricsLog.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <set>

namespace eve::runtime {
namespace {

/// Keeps a model's metric from taking the place of one of the log's own keys.
std::string getKey(const std::string &metric) {
  static const std::set<std::string_view> kOwnKeys{"step",      "loss",     "lr",
                                                   "grad_norm", "tokens",   "tokens_per_s",
                                                   "skipped",   "val_loss", "loss_scale"};
  return kOwnKeys.contains(metric) ? "metric." + metric : metric;
}

/// 0 if the line has none.
int64_t getStep(const std::string &line) {
  constexpr std::string_view kKey = "\"step\":";
  size_t key = line.find(kKey);
  return key == std::string::npos ? 0 : std::strtoll(&line[key + kKey.size()], nullptr, 10);
}

} // namespace

MetricsLog::MetricsLog(const Path &path, int64_t step) : file(File::openToAppend(path)) {
  int64_t kept = 0;
  std::ifstream lines(path);
  // A line that the end of the file cuts short sets eof.
  for (std::string line; step > 0 && std::getline(lines, line) && !lines.eof();) {
    if (getStep(line) > step)
      break;
    if (line.find("\"val_loss\":") != std::string::npos)
      validatedStep = getStep(line);
    kept += std::ssize(line) + 1;
  }
  file.truncate(kept);
}

void MetricsLog::addStep(const Progress &progress, const StepResult &result) {
  std::string line = fmt::format(R"({{"step": {}, "loss": {}, "lr": {}, "grad_norm": {})",
                                 progress.step, formatJsonNumber(result.loss),
                                 formatJsonNumber(result.lr), formatJsonNumber(result.gradNorm));
  if (result.lossScale)
    line += fmt::format(R"(, "loss_scale": {:.0f})", *result.lossScale);
  for (const auto &[name, value] : result.metrics)
    line += fmt::format(R"(, "{}": {})", getKey(name), formatJsonNumber(value));
  if (result.outcome != StepResult::Outcome::Updated)
    line += R"(, "skipped": true)";
  line += fmt::format(R"(, "tokens": {}, "tokens_per_s": {}}})", progress.tokens,
                      formatJsonNumber(static_cast<double>(result.tokens) / result.seconds));
  file.write(line + '\n');
}

void MetricsLog::addValidation(int64_t step, double loss) {
  file.write(fmt::format(R"({{"step": {}, "val_loss": {}}})", step, formatJsonNumber(loss)) + '\n');
  validatedStep = step;
}

} // namespace eve::runtime
