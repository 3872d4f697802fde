#include "runtime/data/Census.h"

namespace eve::runtime {
namespace {

constexpr int64_t kQuickTextBytes = 2 << 20;
/// What opening a file counts as, in bytes of text.
constexpr int64_t kLocalOpening = 1 << 10, kRemoteOpening = 512 << 10;
constexpr int64_t kLargestCounted = 256 << 20;
constexpr int64_t kSamples = 8, kSampleTextBytes = 8 << 20;
/// What is held out depends on these two, so they are part of the format of runs.
constexpr int64_t kLargestSplitByTokens = 16 << 20;
/// So many times a compressed file's size may be held out before that file goes whole.
constexpr int64_t kFilesToRound = 8;

int64_t scale(int64_t count, double factor) {
  return std::llround(static_cast<double>(count) * factor);
}

/// Reads about `budget` bytes of text, and estimates the rest from them.
Census count(const StreamRange &range, int64_t length, int64_t budget) {
  const Collection &collection = *range.collection;
  Census census{.tokens = -range.leadingTokens};
  int64_t bytesRead = 0, inDocument = 0;
  std::vector<int32_t> tokens;
  for (const Segment &segment : range.segments) {
    const SourceFile &file = collection.sources.files[segment.file];
    budget -= isRemote(file) ? kRemoteOpening : kLocalOpening;
    SegmentReader reader(collection, segment);
    while (std::optional<Passage> passage = reader.next()) {
      passage->tokenize(collection.reading, tokens);
      census.tokens += std::ssize(tokens);
      if (passage->isSeparated) {
        ++census.documents;
        inDocument = -1;
      }
      bool wasShort = inDocument <= length;
      inDocument += std::ssize(tokens);
      census.longDocuments += wasShort && inDocument > length && passage->ids.empty() ? 1 : 0;
      budget -= passage->getBytes();
      if (budget >= 0)
        continue;
      bytesRead += std::clamp<int64_t>(scale(file.bytes, reader.getShareRead()), 1,
                                       std::max<int64_t>(segment.bytes, 1));
      census.tokens = scale(census.tokens, static_cast<double>(range.countBytes()) /
                                               static_cast<double>(bytesRead));
      census.isExact = false;
      return census;
    }
    bytesRead += segment.bytes;
  }
  census.tokens = std::max<int64_t>(census.tokens, 0);
  return census;
}

/// A segment, and a byte of it.
std::pair<int64_t, int64_t> findByte(const StreamRange &range, double share) {
  int64_t index = 0, byte = scale(range.countBytes(), share);
  for (; index + 1 < std::ssize(range.segments) && byte >= range.segments[index].bytes; ++index)
    byte -= range.segments[index].bytes;
  return {index, byte};
}

/// Where one range ends and the next starts.
struct Cut {
  int64_t segment = 0;
  Cursor start;
  /// Of the passage at `start`, that lie before it.
  int64_t tokens = 0;
  /// About how much of the segment lies before it.
  double share = 0;
};

/// Calls `visit` with each passage from `from` up to segment `end`, until it returns false.
void walk(const StreamRange &range, const Cut &from, int64_t end,
          const std::function<bool(int64_t segment, const Passage &)> &visit) {
  for (int64_t index = from.segment; index < end; ++index) {
    SegmentReader reader(*range.collection, range.segments[index],
                         index == from.segment ? std::optional(from.start) : std::nullopt);
    while (std::optional<Passage> passage = reader.next())
      if (!visit(index, *passage))
        return;
  }
}

/// Leaves the last `share` of the weight of segments `first` up to `end` after the cut. A passage
/// weighs its tokens, or else its bytes.
Cut findCutByReading(const StreamRange &range, int64_t first, int64_t end, double share,
                     bool weighsTokens) {
  constexpr int64_t kWeightBetweenMarks = 1 << 18;
  std::vector<int32_t> tokens;
  auto countTokens = [&](const Passage &passage) {
    passage.tokenize(range.collection->reading, tokens);
    return std::ssize(tokens);
  };
  auto weigh = [&](const Passage &passage) {
    return weighsTokens ? countTokens(passage) : passage.getBytes() + (passage.isSeparated ? 1 : 0);
  };
  // By the weight before them. The second walk starts from the nearest.
  std::map<int64_t, Cut> marks{{0, {first}}};
  int64_t total = 0;
  walk(range, {first}, end, [&](int64_t segment, const Passage &passage) {
    if (total - marks.rbegin()->first >= kWeightBetweenMarks)
      marks[total] = {segment, passage.start};
    total += weigh(passage);
    return true;
  });

  int64_t before = total - scale(total - (first == 0 ? range.leadingTokens : 0), share);
  auto mark = std::prev(marks.upper_bound(before));
  Cut cut{end - 1, {kNoEnd}, 0, 1};
  int64_t left = before - mark->first;
  walk(range, mark->second, end, [&](int64_t segment, const Passage &passage) {
    int64_t weight = weigh(passage);
    if (left < weight)
      cut = {segment, passage.start, left * countTokens(passage) / weight};
    left -= weight;
    return left >= 0;
  });
  return cut;
}

Cut findCut(const StreamRange &range, double share) {
  auto [index, byte] = findByte(range, 1 - share);
  const Segment &segment = range.segments[index];
  double within = static_cast<double>(byte) / static_cast<double>(segment.bytes);
  if (range.countBytes() <= kLargestSplitByTokens) {
    Cut cut = findCutByReading(range, 0, std::ssize(range.segments), share, /*weighsTokens=*/true);
    cut.share = cut.segment == index ? within : cut.segment < index ? 1 : 0;
    return cut;
  }
  if (byte == 0)
    return {index};
  Cursor start = openPassages(*range.collection, segment.file)->locate(within, /*isRough=*/false);
  if (start.offset != kNoEnd)
    return {index, start, 0, within};
  if (index > 0 && segment.bytes * kFilesToRound <= scale(range.countBytes(), share))
    return {index};
  Cut cut = findCutByReading(range, index, index + 1, 1 - within, /*weighsTokens=*/false);
  cut.share = within;
  return cut;
}

} // namespace

Census takeQuickCensus(const StreamRange &range, int64_t length) {
  return count(range, length, kQuickTextBytes);
}

Census takeCarefulCensus(const StreamRange &range, int64_t length) {
  if (range.countBytes() <= kLargestCounted)
    return count(range, length, kNoEnd);
  std::map<int64_t, int64_t> hits;
  for (int64_t sample = 0; sample < kSamples; ++sample)
    ++hits[findByte(range, (static_cast<double>(sample) + 0.5) / kSamples).first];
  Census census{.isExact = false};
  for (auto [index, times] : hits) {
    StreamRange part{range.collection, {range.segments[index]}};
    double weight = static_cast<double>(range.countBytes() * times) /
                    static_cast<double>(part.countBytes() * kSamples);
    census.tokens += scale(count(part, length, times * kSampleTextBytes).tokens, weight);
  }
  return census;
}

StreamRange splitStream(StreamRange &range, double share) {
  Cut cut = findCut(range, share);
  auto at = range.segments.begin() + cut.segment;
  StreamRange tail{range.collection, {at, range.segments.end()}, 0, range.name};
  range.segments.erase(at + 1, range.segments.end());

  Segment &last = range.segments.back(), &first = tail.segments.front();
  last.end = first.begin = cut.start;
  last.extraTokens = first.lackingTokens = cut.tokens;
  last.bytes = scale(last.bytes, cut.share);
  first.bytes -= last.bytes;
  nameSplit(range.name, tail.name);
  return tail;
}

} // namespace eve::runtime
