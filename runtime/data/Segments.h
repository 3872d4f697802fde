// Parts of files: what is shuffled, dealt out to lanes and held out.
#pragma once

#include "runtime/data/Passages.h"

namespace eve::runtime {

/// What lies both between two shares of a file and between two cursors. Shares need no reading to
/// choose, and cursors are exact.
struct Segment {
  int64_t file = 0;
  /// About how many bytes of the file it has.
  int64_t bytes = 0;
  double fromShare = 0;
  double toShare = 1;
  Cursor begin;
  Cursor end{kNoEnd};
  /// For a cut within a passage: it lacks so many tokens of the one at `begin`, and has so many of
  /// the one at `end`.
  int64_t lackingTokens = 0;
  int64_t extraTokens = 0;
};

/// Segments laid end to end.
struct StreamRange {
  std::shared_ptr<const Collection> collection;
  std::vector<Segment> segments;
  /// A pass in order leaves out so many tokens at its start: the first document's separator.
  int64_t leadingTokens = 0;
  /// For messages.
  std::string name;

  /// Refuses sources that have no document.
  static StreamRange getWhole(Sources sources, Reading reading);

  int64_t countBytes() const;
  /// Cuts the files that can be read from anywhere into segments: small ones, and if it can `least`
  /// in all. The range must start at the start of a file.
  void cutForShuffling(int64_t least);
};

class SegmentReader {
public:
  /// `start` is that of one of its passages.
  SegmentReader(const Collection &collection, const Segment &segment,
                std::optional<Cursor> start = std::nullopt);

  std::optional<Passage> next();
  bool isFirst(const Passage &passage) const { return passage.start.offset == begin.offset; }
  /// Of the whole file.
  double getShareRead() const { return reader->getShareRead(); }

private:
  Cursor locate(double share);

  Segment segment;
  std::unique_ptr<PassageReader> reader;
  Cursor begin, end;
  bool isDone = false;
};

} // namespace eve::runtime
