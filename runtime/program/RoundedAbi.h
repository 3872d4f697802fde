// The names under which a CUDA program keeps the 16-bit forms of frozen weights.
#pragma once

#include "runtime/program/Abi.h"

#include <cstdint>
#include <string_view>

namespace eve::abi {

/// Of each element of such a form, although its variable is declared as f32.
inline constexpr int64_t kRoundedBytes = 2;

namespace entry {
/// Fills those forms from the weights. The device runs it by itself, and it may be absent.
inline constexpr std::string_view kRoundFrozen = "round_frozen";

/// Generation multiplies in fp32, so a device that runs it keeps the originals on the card.
constexpr bool generates(std::string_view name) {
  return name == kPredict || name == kPrefill || name == kDecode;
}
} // namespace entry

namespace variable {
/// Followed by the weight's name: the cache that holds its form.
inline constexpr std::string_view kRoundedPrefix = "rounded.";
} // namespace variable

} // namespace eve::abi
