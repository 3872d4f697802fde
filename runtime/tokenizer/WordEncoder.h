#pragma once

#include "runtime/tokenizer/PairMap.h"
#include "runtime/tokenizer/TokenIndex.h"

#include <array>
#include <bitset>

namespace eve::runtime::tokenizer {

/// Turns one word into ids, by its recipe's method.
class WordEncoder {
public:
  /// `recipe` must outlive it.
  explicit WordEncoder(const Recipe &recipe);

  void encode(std::string_view word, std::vector<int32_t> &ids) const;

  /// The length of the first part of `word`. No token can lie across the seam that ends a part, so
  /// the parts give the word's ids one by one. This bounds words where a recipe splits nothing.
  size_t findSeam(std::string_view word) const;

  /// The byte that a token such as <0x0A> stands for, if characters fall back to it.
  std::optional<char> findFallback(int32_t id) const;

private:
  struct Outcome {
    int32_t rank;
    int32_t id;
  };

  void findJoinableBytes();
  bool isKnown(std::string_view character) const;

  void matchLongest(std::string_view word, std::vector<int32_t> &ids) const;
  /// Adds the ids that the merges start from.
  void spell(std::string_view word, std::vector<int32_t> &ids) const;
  bool spellInBytes(std::string_view character, std::vector<int32_t> &ids) const;

  Outcome findMerge(int32_t left, int32_t right) const;
  /// These merge in place, and return how many ids are left.
  size_t mergeFew(std::span<int32_t> ids) const;
  size_t mergeMany(std::span<int32_t> ids) const;

  const Recipe &recipe;
  TokenIndex index;
  PairMap<Outcome> merges;
  /// The token of each byte: the byte itself, or else the one that characters fall back to.
  std::array<int32_t, kByteIds> byteIds{};
  bool hasAllBytes;
  /// By the bytes before and after a place, whether it may be no seam.
  std::array<std::bitset<kByteIds>, kByteIds> joinable;
};

} // namespace eve::runtime::tokenizer
