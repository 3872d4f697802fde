#include "runtime/program/Part.h"

#include "runtime/program/Abi.h"

#include <ranges>
#include <utility>

namespace eve::runtime {

int64_t Sharding::countElements() const {
  int64_t elements = 1;
  for (const Dimension &dimension : dimensions)
    elements *= dimension.size;
  return elements;
}

Group Sharding::getSplits() const {
  Group splits = 0;
  for (const Dimension &dimension : dimensions)
    splits |= dimension.splitOver;
  return splits;
}

Part::Part(const Sharding &sharding, const Place &place) : cuts(1) {
  for (auto [size, group] : sharding.dimensions) {
    if (int64_t members = place.getSize(group); members > 1) {
      int64_t room = getShareCapacity(size, members, 1);
      cuts.push_back({size, room * place.getIndex(group), room});
    } else {
      Cut &outer = cuts.back();
      outer = {outer.size * size, outer.first * size, outer.room * size};
    }
  }
  int64_t wholeElements = 1, blockElements = 1;
  for (Cut &cut : std::views::reverse(cuts)) {
    cut.wholeStride = std::exchange(wholeElements, wholeElements * cut.size);
    cut.blockStride = std::exchange(blockElements, blockElements * cut.room);
  }
  share = runtime::getShare(blockElements, place.getSize(sharding.sharedOutOver), abi::kShareUnit,
                            place.getIndex(sharding.sharedOutOver));
}

void Part::forEachStretch(size_t depth, int64_t whole, int64_t block, Run range,
                          const std::function<void(Stretch)> &visit) const {
  const Cut &cut = cuts[depth];
  whole += cut.first * cut.wholeStride;
  auto divideUp = [](int64_t elements, int64_t stride) { return (elements + stride - 1) / stride; };
  int64_t from = std::max({int64_t{0}, (range.first - whole) / cut.wholeStride,
                           (share.first - block) / cut.blockStride});
  int64_t to = std::min({cut.room, cut.size - cut.first,
                         divideUp(range.first + range.count - whole, cut.wholeStride),
                         divideUp(share.first + share.count - block, cut.blockStride)});
  if (depth + 1 < cuts.size())
    for (int64_t position = from; position < to; ++position)
      forEachStretch(depth + 1, whole + position * cut.wholeStride,
                     block + position * cut.blockStride, range, visit);
  else if (from < to)
    visit({whole + from, block + from - share.first, to - from});
}

void Part::forEachBatch(Run range, int64_t limit, int64_t widestGap,
                        const std::function<void(std::span<const Stretch>)> &visit) const {
  std::vector<Stretch> batch;
  auto flush = [&] {
    if (!batch.empty())
      visit(batch);
    batch.clear();
  };
  // No gap is wider on the rank than in the whole, so only the whole needs measuring.
  forEachStretch(0, 0, 0, range, [&](Stretch rest) {
    while (rest.count > 0) {
      if (!batch.empty() && (rest.whole >= batch.front().whole + limit ||
                             rest.whole > batch.back().whole + batch.back().count + widestGap))
        flush();
      int64_t start = batch.empty() ? rest.whole : batch.front().whole;
      int64_t count = std::min(rest.count, start + limit - rest.whole);
      batch.push_back({rest.whole, rest.held, count});
      rest = {rest.whole + count, rest.held + count, rest.count - count};
    }
  });
  flush();
}

Run getSpan(std::span<const Stretch> batch, int64_t Stretch::*start) {
  return {batch.front().*start, batch.back().*start + batch.back().count - batch.front().*start};
}

} // namespace eve::runtime
