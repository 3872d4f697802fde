// The tokens of one lane's segments, one after another.
#pragma once

#include "runtime/data/Segments.h"

namespace eve::runtime {

/// How a lane shuffles. Lane `lane` of `lanes` takes every `lanes`th of an epoch's segments.
struct Shuffling {
  int64_t seed = 0;
  int64_t lane = 0;
  int64_t lanes = 1;
  /// The most that a window of documents holds.
  int64_t documents = 1;
  int64_t bytes = 1;
  /// What a window of rows holds.
  int64_t tokens = 1;
};

/// Reads a window of documents, and tokenises them one by one in a shuffled order. So a place is a
/// few numbers, and to go on from it takes reading one window again.
class TokenRun {
public:
  struct Place {
    int64_t epoch = 0;
    /// Where the window starts: one of the lane's segments in this epoch, and a passage of it. A
    /// negative offset is its first.
    int64_t segment = 0;
    Cursor start{-1};
    /// How many passages of the window, and tokens of the next, have been taken.
    int64_t passage = 0;
    int64_t token = 0;
  };

  /// With `shuffling`, epochs follow one another without end. Without, it reads one pass in order.
  TokenRun(const StreamRange &range, std::optional<Shuffling> shuffling);

  Place getStart(int64_t epoch) const;
  /// The place of the token that `peek` last gave.
  Place tell() const { return place; }
  void seek(const Place &to);

  /// Returns how many it has filled: all, unless the pass ends.
  int64_t read(std::span<int32_t> out);
  std::optional<int32_t> peek();

private:
  /// Moves on until `place` is at a token. False if the pass ends first.
  bool advance();
  /// False if the epoch has no more.
  bool fillWindow();
  /// False if the epoch has no more.
  bool readPassage();
  void tokenizePassage();
  const Segment *findSegment(int64_t number) const;

  const StreamRange &range;
  std::optional<Shuffling> shuffling;
  Place place;

  struct Held {
    Passage passage;
    /// Whether it starts a shuffled segment, and so does not go on from the passage before.
    bool isAfterJump = false;
  };
  std::vector<Held> window;
  /// Of the passage at `place`.
  std::vector<int32_t> tokens;
  bool isLoaded = false;

  /// The segment that is being read, which may lie past the window's first.
  int64_t segment = 0;
  std::optional<Cursor> resumeAt;
  std::optional<SegmentReader> reader;
};

} // namespace eve::runtime
