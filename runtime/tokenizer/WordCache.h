#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace eve::runtime::tokenizer {

/// The ids of short words that were seen lately, in a fixed amount of memory. It serves one thread
/// at a time.
class WordCache {
public:
  static constexpr size_t kLongestWord = 15;

  /// Adds the ids of `word`, which is not empty. If they are not here, `encode()` adds them.
  template <typename Action>
  void append(std::string_view word, std::vector<int32_t> &ids, const Action &encode) {
    if (word.size() > kLongestWord)
      return encode();
    Key key = makeKey(word);
    Entry &entry = entries[(key[0] * kOdd ^ key[1]) * kOdd >> (64 - kIndexBits)];
    if (entry.key[0] == key[0] && entry.key[1] == key[1]) {
      for (size_t at = 0; at < entry.ids.size() && entry.ids[at] >= 0; ++at)
        ids.push_back(entry.ids[at]);
      return;
    }
    size_t start = ids.size();
    encode();
    if (ids.size() - start > entry.ids.size())
      return;
    entry = {key, {-1, -1, -1, -1}};
    std::copy(ids.begin() + start, ids.end(), entry.ids.begin());
  }

private:
  static constexpr int kIndexBits = 17;
  static constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;

  using Key = std::array<uint64_t, 2>;
  struct alignas(32) Entry {
    Key key;
    std::array<int32_t, 4> ids;
  };

  template <typename Word>
  static uint64_t load(const char *bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof(word));
    return word;
  }

  /// The length, and all the bytes by two loads that may overlap.
  static Key makeKey(std::string_view word) {
    const char *first = word.data(), *end = first + word.size();
    uint64_t length = word.size();
    if (length >= 8)
      return {load<uint64_t>(first), (load<uint64_t>(end - 8) & ~uint64_t{0xff}) | length};
    if (length >= 4)
      return {load<uint32_t>(first) << 32 | load<uint32_t>(end - 4), length};
    return {load<uint8_t>(first) << 16 | load<uint8_t>(first + length / 2) << 8 |
                load<uint8_t>(end - 1),
            length};
  }

  std::vector<Entry> entries = std::vector<Entry>(size_t{1} << kIndexBits);
};

} // namespace eve::runtime::tokenizer
