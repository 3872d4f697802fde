#include "runtime/report/Profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace eve::runtime {

static double getSeconds(const KernelTime &kernel) {
  return std::accumulate(kernel.phaseSeconds.begin(), kernel.phaseSeconds.end(), 0.0);
}

std::string formatProfile(std::vector<KernelTime> kernels) {
  std::ranges::sort(kernels, std::greater<>(), getSeconds);
  std::map<std::string, double> entries;
  double total = 0;
  size_t width = 6;
  for (const KernelTime &kernel : kernels) {
    entries[kernel.entry] += getSeconds(kernel);
    total += getSeconds(kernel);
    width = std::max(width, kernel.kernel.size());
  }
  auto formatTime = [&](double seconds) {
    return fmt::format("{:5.1f}% {:10.2f}", total > 0 ? 100 * seconds / total : 0, 1e3 * seconds);
  };

  std::string text = fmt::format("\n{:>6} {:>10}  entry\n", "share", "ms");
  for (const auto &[entry, seconds] : entries)
    text += fmt::format("{}  {}\n", formatTime(seconds), entry);
  text += fmt::format("\n{:>6} {:>10} {:>9}  {:<10}  {:<{}}  source of the first launch\n", "share",
                      "ms", "launches", "entry", "kernel", width);
  for (const KernelTime &kernel : kernels) {
    text += fmt::format("{} {:>9}  {:<10}  {:<{}}  {}", formatTime(getSeconds(kernel)),
                        kernel.launches, kernel.entry, kernel.kernel, width, kernel.source);
    if (kernel.phaseSeconds.size() > 1) {
      text += "  (phases:";
      for (double seconds : kernel.phaseSeconds)
        text += fmt::format(" {:.2f}", 1e3 * seconds);
      text += ')';
    }
    text += '\n';
  }
  return text;
}

} // namespace eve::runtime
