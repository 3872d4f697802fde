#pragma once

#include "runtime/tokenizer/Recipe.h"

namespace eve::runtime::tokenizer {

/// Finds tokens by their bytes. Of equal tokens, the last counts.
class TokenIndex {
public:
  /// `tokens` must outlive it, unchanged.
  explicit TokenIndex(std::span<const std::string> tokens);

  /// Or `kNoId`.
  int32_t find(std::string_view token) const { return slots[findSlot(token)]; }
  /// The longest token that `text` starts with, or `kNoId`.
  int32_t findLongest(std::string_view text) const;

private:
  size_t findSlot(std::string_view token) const;

  std::span<const std::string> tokens;
  std::vector<int32_t> slots;
  /// The length of the longest token that starts with each two bytes.
  std::vector<uint32_t> reaches;
};

} // namespace eve::runtime::tokenizer
