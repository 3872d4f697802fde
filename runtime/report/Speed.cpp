#include "runtime/report/Speed.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <cmath>

namespace eve::runtime {

constexpr double kTera = 1e12;

/// With three digits, or as many decimals as are allowed, and never an exponent.
static std::string formatFigure(double number, int mostDecimals) {
  int decimals = number > 0 ? 2 - static_cast<int>(std::floor(std::log10(number))) : 0;
  return fmt::format("{:.{}f}", number, std::clamp(decimals, 0, mostDecimals));
}

void Speed::add(const StepResult &step) {
  ++steps;
  tokens += step.tokens;
  flops += step.flops;
  seconds += step.seconds;
  dataSeconds += step.dataSeconds;
  std::ranges::transform(phases.seconds, step.phases.seconds, phases.seconds.begin(), std::plus());
}

std::vector<std::pair<std::string_view, double>> Speed::getPhases() const {
  using enum StepPhase;
  std::vector<std::pair<std::string_view, double>> named{{"data", dataSeconds},
                                                         {"forward", phases[Forward]},
                                                         {"backward", phases[Backward]},
                                                         {"update", phases[Update]}};
  if (phases[Communication] > 0)
    named.emplace_back("communication", phases[Communication]);
  for (auto &[name, total] : named)
    total /= static_cast<double>(steps);
  return named;
}

void Speed::addTo(LogLine &line) const {
  line.add("tokens_per_s", static_cast<double>(tokens) / seconds);
  line.add("tflops", getFlops() / kTera);
  if (peakFlops > 0)
    line.add("mfu", getFlops() / peakFlops);
  line.add("time.step", seconds / static_cast<double>(steps));
  for (const auto &[name, mean] : getPhases())
    line.add(std::string("time.").append(name), mean);
}

std::string Speed::formatTokens() const {
  return formatCount(std::llround(static_cast<double>(tokens) / seconds)) + " tokens/s";
}

std::string Speed::formatUse(double flopsPerSecond) const {
  if (peakFlops == 0 || flopsPerSecond == 0)
    return "";
  return fmt::format("MFU {:.1f}%", 100 * flopsPerSecond / peakFlops);
}

std::string Speed::formatStep() const {
  double mean = seconds / static_cast<double>(steps);
  return isSlow() ? formatFigure(mean, 2) + " s" : formatFigure(1e3 * mean, 2) + " ms";
}

std::string Speed::formatPhases() const {
  std::vector<std::string> parts;
  for (const auto &[name, mean] : getPhases())
    parts.push_back(fmt::format("{} {}", name, formatFigure(isSlow() ? mean : 1e3 * mean, 2)));
  return formatList(parts);
}

std::string formatFlops(double flopsPerSecond) {
  return flopsPerSecond > 0 ? formatFigure(flopsPerSecond / kTera, 6) + " TFLOP/s" : "";
}

} // namespace eve::runtime
