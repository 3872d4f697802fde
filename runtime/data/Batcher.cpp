#include "runtime/data/Batcher.h"

#include "runtime/support/Error.h"

#include <charconv>

namespace eve::runtime {

bool Batcher::next(Batch &batch) {
  int64_t first = rowsTaken + options.rank.index * options.rows;
  int64_t rows = options.rows;
  if (options.order == RowOrder::OnePass) {
    if (rowsTaken >= rowsInPass)
      return false;
    rows = std::clamp<int64_t>(rowsInPass - first, 0, rows);
  }
  batch.clear(options.rows, options.length);
  for (int64_t row = 0; row < rows; ++row) {
    auto cut = [&](auto &all) {
      return std::span(all).subspan(row * options.length, options.length);
    };
    batch.lengths[row] =
        fill({first + row, first, cut(batch.tokens), cut(batch.targets), cut(batch.scored)});
    batch.length += batch.lengths[row];
  }
  int64_t before = std::max<int64_t>(rowsTaken - 1, 0) / rowsInPass;
  skip(1);
  if (int64_t epoch = (rowsTaken - 1) / rowsInPass; epoch > before && options.onEpoch)
    options.onEpoch(before, epoch);
  return true;
}

void Batcher::seek(const std::string &position) {
  // A resume may have been allowed to change the data.
  if (position.empty() || position.starts_with(kStreamPositionPrefix)) {
    rowsTaken = 0;
    return;
  }
  const char *end = position.data() + position.size();
  auto [stop, error] = std::from_chars(position.data(), end, rowsTaken);
  if (error != std::errc() || stop != end || rowsTaken < 0)
    fail("the saved position '{}' is not one in {}. Resume with the data that the run had",
         position, name);
}

} // namespace eve::runtime
