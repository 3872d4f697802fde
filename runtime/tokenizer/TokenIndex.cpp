#include "runtime/tokenizer/TokenIndex.h"

#include <algorithm>
#include <bit>

namespace eve::runtime::tokenizer {

static size_t getOpening(std::string_view text) {
  return static_cast<uint8_t>(text[0]) << 8 | static_cast<uint8_t>(text[1]);
}

TokenIndex::TokenIndex(std::span<const std::string> tokens)
    : tokens(tokens), slots(std::bit_ceil(4 * tokens.size() + 1), kNoId), reaches(1 << 16, 1) {
  for (int32_t id = 0; id < std::ssize(tokens); ++id) {
    const std::string &token = tokens[id];
    if (!token.empty())
      slots[findSlot(token)] = id;
    if (token.size() > 1)
      reaches[getOpening(token)] = std::max<size_t>(reaches[getOpening(token)], token.size());
  }
}

size_t TokenIndex::findSlot(std::string_view token) const {
  size_t mask = slots.size() - 1;
  size_t index = std::hash<std::string_view>()(token) & mask;
  while (slots[index] != kNoId && tokens[slots[index]] != token)
    index = (index + 1) & mask;
  return index;
}

int32_t TokenIndex::findLongest(std::string_view text) const {
  if (text.size() > 1)
    text = text.substr(0, reaches[getOpening(text)]);
  for (; !text.empty(); text.remove_suffix(1))
    if (int32_t id = find(text); id != kNoId)
      return id;
  return kNoId;
}

} // namespace eve::runtime::tokenizer
