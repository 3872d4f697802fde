#include "runtime/tokenizer/Cuts.h"

#include <algorithm>

namespace eve::runtime::tokenizer {
namespace {

/// Beyond the longest added token.
constexpr size_t kLeastMargin = 48;
/// These keep a text that has no cut from being searched again and again as it grows.
constexpr size_t kMostSearched = 16 << 10;
constexpr int kMostTries = 64;

/// A mark or an apostrophe may belong to the word before it, and so may a line's end to signs.
bool endsWord(int32_t before, int32_t after) {
  using enum CharacterClass;
  if (before == kNoCharacter || after == kNoCharacter)
    return false;
  CharacterClass last = classify(before), next = classify(after);
  if (last == Letter || last == Digit)
    return next == Space || (next == Punctuation && after != '\'');
  return last != Space && after == ' ';
}

/// Lists added tokens, and the parts of words.
class Recorder final : public WordSink {
public:
  explicit Recorder(const WordEncoder &encoder) : encoder(encoder) {}

  void addToken(int32_t id) override { parts.emplace_back(id, ""); }
  void addWord(std::string_view word) override {
    for (size_t length = 0; !word.empty(); word.remove_prefix(length)) {
      length = encoder.findSeam(word);
      parts.emplace_back(kNoId, word.substr(0, length));
    }
  }

  std::vector<std::pair<int32_t, std::string>> parts;

private:
  const WordEncoder &encoder;
};

} // namespace

CutFinder::CutFinder(const Recipe &recipe, const WordSplitter &splitter, const WordEncoder &encoder)
    : splitter(splitter), encoder(encoder) {
  for (const AddedToken &token : recipe.addedTokens)
    margin = std::max(margin, token.text.size());
  margin += kLeastMargin;
}

size_t CutFinder::find(std::string_view text) const {
  if (text.size() <= margin)
    return 0;
  size_t last = text.size() - margin, first = last - std::min(last, kMostSearched);
  int tries = 0;
  for (size_t cut = last; cut > first && tries < kMostTries; --cut) {
    if (!endsWord(readLast(text.substr(0, cut)).code, readFirst(text.substr(cut)).code))
      continue;
    // Whether `text` starts its document is not known here.
    if (keepsWords(text, cut, false) && (cut > margin || keepsWords(text, cut, true)))
      return cut;
    ++tries;
  }
  return 0;
}

bool CutFinder::keepsWords(std::string_view text, size_t cut, bool startsDocument) const {
  size_t start = cut - std::min(cut, margin);
  Recorder whole(encoder), halves(encoder);
  splitter.split(text.substr(start, cut - start + margin), startsDocument, whole);
  splitter.split(text.substr(start, cut - start), startsDocument, halves);
  splitter.split(text.substr(cut, margin), /*startsDocument=*/false, halves);
  return whole.parts == halves.parts;
}

} // namespace eve::runtime::tokenizer
