// Counter-based random numbers: a draw depends on nothing that came before, so a resumed run needs
// no generator's state.
#pragma once

#include <cstdint>

namespace eve::runtime {

/// Keeps the draws made for different ends independent. Runs depend on these values.
enum class RandomUse : uint8_t {
  Init = 1,
  MicroStep = 2,
  Update = 3,
  Windows = 4,
  Sampling = 5,
  Shuffling = 6,
  Chances = 7
};

/// The output function of SplitMix64.
constexpr uint64_t mixBits(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

constexpr uint64_t drawBits(int64_t seed, RandomUse use, int64_t counter) {
  return mixBits(mixBits(mixBits(seed) + static_cast<uint64_t>(use)) + counter);
}

/// In [0, 1).
constexpr double drawUniform(int64_t seed, RandomUse use, int64_t counter) {
  return static_cast<double>(drawBits(seed, use, counter) >> 11) * 0x1p-53;
}

} // namespace eve::runtime
