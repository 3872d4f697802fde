#pragma once

#include "runtime/support/Random.h"

#include <algorithm>
#include <bit>

namespace eve::runtime {

/// Where the permutation of `size` things that `key` picks puts `index`. It is a Feistel network,
/// which needs no table, repeated until it lands inside.
inline int64_t permute(uint64_t index, uint64_t size, uint64_t key) {
  constexpr int kRounds = 12;
  int half = std::max(2, static_cast<int>(std::bit_width(size - 1) + 1) / 2);
  uint64_t mask = (uint64_t{1} << half) - 1;
  do {
    for (int round = 0; round < kRounds; ++round) {
      uint64_t left = index >> half, right = index & mask;
      index = right << half | ((left ^ mixBits(mixBits(key + round) + right)) & mask);
    }
  } while (index >= size);
  return static_cast<int64_t>(index);
}

/// The key of the shuffle that `numbers` stand for.
inline uint64_t drawShuffle(int64_t seed, std::initializer_list<int64_t> numbers) {
  auto key = static_cast<uint64_t>(seed);
  for (int64_t number : numbers)
    key = drawBits(static_cast<int64_t>(key), RandomUse::Shuffling, number);
  return key;
}

} // namespace eve::runtime
