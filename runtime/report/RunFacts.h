#pragma once

#include <cstdint>

namespace eve::runtime {

/// What is known of a run before its first step.
struct RunFacts {
  int64_t steps = 1;
};

} // namespace eve::runtime
