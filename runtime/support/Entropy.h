#pragma once

#include <sys/random.h>
#include <unistd.h>

#include <cstdint>
#include <tuple>

namespace eve::runtime {

/// For names that no other process may have. std::random_device would need glibc 2.36.
inline uint64_t drawEntropy() {
  uint64_t bits = getpid(); // In case the kernel has none.
  std::ignore = getrandom(&bits, sizeof(bits), GRND_NONBLOCK);
  return bits;
}

} // namespace eve::runtime
