#pragma once

#include "runtime/tokenizer/TokenIndex.h"

#include <bitset>

namespace eve::runtime::tokenizer {

/// Finds added tokens in text: the leftmost first, and of those the longest.
class AddedTokenFinder {
public:
  struct Found {
    int32_t id;
    /// With the white space that it swallows.
    size_t start;
    size_t end;
    /// Where the search goes on.
    size_t next;
  };

  explicit AddedTokenFinder(std::vector<AddedToken> tokens);
  AddedTokenFinder(AddedTokenFinder &&) = delete;

  std::optional<Found> find(std::string_view text, size_t from) const;

private:
  std::vector<AddedToken> tokens;
  std::vector<std::string> texts;
  TokenIndex index;
  std::bitset<256> firstBytes;
};

} // namespace eve::runtime::tokenizer
