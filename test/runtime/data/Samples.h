// Data in which every token can be told from every other.
#pragma once

#include "runtime/tokenizer/Tokenizer.h"

#include <atomic>

namespace eve::test {

/// Reads "7 8 " as the ids 7 and 8, so a text that is cut within a number gives wrong ids.
class NumberTokenizer final : public runtime::Tokenizer {
public:
  int32_t getSize() const override { return 1 << 24; }
  int32_t getSeparator() const override { return 0; }
  size_t findCut(std::string_view text) const override { return text.rfind(' ') + 1; }
  void append(std::string_view text, bool, std::vector<int32_t> &ids) const override;
  std::string getFingerprint() const override { return "numbers"; }
  std::string decode(int32_t id) const override { return std::to_string(id) + ' '; }

  mutable std::atomic<int64_t> tokensMade = 0;
};

/// Hands out the ids 1, 2, 3, ..., and notes what the sequential order should make of them.
struct Writer {
  std::string text(int tokens);
  /// The lengths of the documents go round `lengths`.
  std::string records(int documents, const std::vector<int> &lengths = {8, 40, 3});

  std::vector<int32_t> expected;
  int32_t last = 0;
};

/// At level 0, the result is as large as `text`.
std::string gzip(std::string_view text, int level = 1);
std::string zstd(std::string_view text);

} // namespace eve::test
