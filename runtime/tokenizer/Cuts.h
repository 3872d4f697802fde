#pragma once

#include "runtime/tokenizer/WordEncoder.h"
#include "runtime/tokenizer/WordSplitter.h"

namespace eve::runtime::tokenizer {

/// Finds where a text may be cut without changing its ids. It tries places where a word ends under
/// every pattern in use, and takes one only if the text around it has the same words either way.
class CutFinder {
public:
  CutFinder(const Recipe &recipe, const WordSplitter &splitter, const WordEncoder &encoder);

  /// Near the end of `text`, or 0.
  size_t find(std::string_view text) const;

private:
  bool keepsWords(std::string_view text, size_t cut, bool startsDocument) const;

  const WordSplitter &splitter;
  const WordEncoder &encoder;
  /// How much is compared on each side of a cut.
  size_t margin = 0;
};

} // namespace eve::runtime::tokenizer
