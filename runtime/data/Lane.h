#pragma once

#include "runtime/data/TokenRun.h"

namespace eve::runtime {

/// Packs a run of tokens into rows. A row's last token is only a target, and starts the next row.
/// If it shuffles, it also deals out each window of rows in a random order, so that a long document
/// is spread over many batches.
class Lane {
public:
  struct Place {
    /// Where the window of rows starts, and how many of them have been taken.
    TokenRun::Place start;
    int64_t rows = 0;
  };

  /// `shuffling` is for the random order.
  Lane(const StreamRange &range, int64_t length, RowOrder order, const Shuffling &shuffling);

  Place tell() const { return place; }
  /// Reads nothing yet.
  void seek(const Place &to);

  /// `length + 1` tokens, which last until the next call. Empty at the end of one pass.
  std::span<const int32_t> takeRow();

private:
  void fillWindow();
  bool appendRow();

  const StreamRange &range;
  int64_t length;
  RowOrder order;
  Shuffling shuffling;
  TokenRun run;
  Place place;

  /// The rows of the window, end to end.
  std::vector<int32_t> window;
  int64_t rows = 0;
  /// All but a row that reaches into the next epoch, which stays last.
  int64_t shuffledRows = 0;
  bool isLoaded = false;
};

/// Refuses a range that is too short for one row.
void requireRow(const StreamRange &range, int64_t length);

} // namespace eve::runtime
