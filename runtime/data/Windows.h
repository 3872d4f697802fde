// Cuts a corpus into rows of `length` tokens, each with the next `length` as its targets.
#pragma once

#include "runtime/data/Corpus.h"
#include "runtime/data/Dataset.h"

namespace eve::runtime {

/// Tokens `start` up to `start + size` of a corpus.
struct CorpusRange {
  std::shared_ptr<Corpus> corpus;
  int64_t start = 0;
  int64_t size = 0;
  /// For messages.
  std::string name;

  static CorpusRange getWhole(std::shared_ptr<Corpus> corpus);
  /// Takes the last `share` of the tokens out of this range.
  CorpusRange splitOff(double share) { return takeTail(*this, share); }
};

/// Refuses the data `name` if its `tokens` are too few for one row.
void requireRow(std::string_view name, int64_t tokens, int64_t length);

/// The random order takes rows at uniform offsets. Refuses a range that is too short for one row.
std::unique_ptr<BatchSource> createWindowSource(CorpusRange range, const BatchOptions &options);
std::unique_ptr<Dataset> createTokenStream(CorpusRange range);

} // namespace eve::runtime
