#include "runtime/data/Dataset.h"

#include "runtime/support/Text.h"

#include <fmt/core.h>

namespace eve::runtime {

std::string describePasses(int64_t steps, int64_t perStep, int64_t size, std::string_view unit,
                           std::string_view name) {
  double passes =
      static_cast<double>(perStep) * static_cast<double>(steps) / static_cast<double>(size);
  return fmt::format("{} of {}: {:.2f} passes over the {} of {}", formatCount(steps, "step"),
                     formatCount(perStep, unit), passes, formatCount(size, unit), name);
}

} // namespace eve::runtime
