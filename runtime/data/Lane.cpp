#include "runtime/data/Lane.h"

#include "runtime/data/Shuffle.h"
#include "runtime/data/Windows.h"

namespace eve::runtime {

Lane::Lane(const StreamRange &range, int64_t length, RowOrder order, const Shuffling &shuffling)
    : range(range), length(length), order(order), shuffling(shuffling),
      run(range, order == RowOrder::Random ? std::optional(shuffling) : std::nullopt),
      place{run.tell()} {}

void Lane::seek(const Place &to) {
  place = to;
  run.seek(to.start);
  isLoaded = false;
}

std::span<const int32_t> Lane::takeRow() {
  if (!isLoaded)
    fillWindow();
  while (place.rows >= rows) {
    if (rows == 0 && order == RowOrder::OnePass)
      return {};
    if (rows == 0) { // What is left of a pass in order fills no row.
      requireRow(range, length);
      run.seek(run.getStart(place.start.epoch + 1));
    }
    place = {run.tell()};
    fillWindow();
  }
  int64_t row = place.rows++;
  const TokenRun::Place &start = place.start;
  if (row < shuffledRows)
    row = permute(row, shuffledRows,
                  drawShuffle(shuffling.seed, {start.epoch, shuffling.lane, start.segment,
                                               start.start.offset, start.passage, start.token}));
  return std::span(window).subspan(row * length, length + 1);
}

void Lane::fillWindow() {
  bool isRandom = order == RowOrder::Random;
  int64_t most = isRandom ? std::max<int64_t>(shuffling.tokens / length, 1) : 1;
  window.reserve(most * length + 1);
  rows = shuffledRows = 0;
  while (rows < most && appendRow() && run.tell().epoch == place.start.epoch)
    shuffledRows += isRandom ? 1 : 0;
  isLoaded = true;
}

bool Lane::appendRow() {
  window.resize((rows + 1) * length + 1);
  run.read(std::span(window).subspan(rows * length, length));
  std::optional<int32_t> last = run.peek();
  if (!last)
    return false;
  window.back() = *last;
  ++rows;
  return true;
}

void requireRow(const StreamRange &range, int64_t length) {
  std::vector<int32_t> row(length + 1);
  requireRow(range.name, TokenRun(range, std::nullopt).read(row), length);
}

} // namespace eve::runtime
