// Between the bits of a 16-bit float and those of an fp32.
#pragma once

#include <bit>
#include <cstdint>

namespace eve::runtime {

inline uint32_t widenBfloat16(uint32_t bits) { return bits << 16; }

/// To the nearest, and to even from halfway. NaN stays NaN.
inline uint16_t narrowToBfloat16(uint32_t bits) {
  if ((bits & 0x7fffffff) > 0x7f800000)
    return (bits >> 16) | 0x40;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

inline uint32_t widenFloat16(uint32_t bits) {
  uint32_t sign = (bits & 0x8000) << 16;
  uint32_t exponent = (bits >> 10) & 0x1f;
  uint32_t fraction = bits & 0x3ff;
  if (exponent == 0)
    return sign | std::bit_cast<uint32_t>(static_cast<float>(fraction) * 0x1p-24F);
  uint32_t rebiased = exponent == 0x1f ? 0xff : exponent + 127 - 15;
  return sign | (rebiased << 23) | (fraction << 13);
}

} // namespace eve::runtime
