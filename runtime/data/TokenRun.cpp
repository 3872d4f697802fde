#include "runtime/data/TokenRun.h"

#include "runtime/data/Shuffle.h"
#include "runtime/support/Error.h"

#include <utility>

namespace eve::runtime {

/// A lane may draw only blank segments in some epochs, but not in so many.
static constexpr int64_t kMostEmptyEpochs = 1000;

TokenRun::TokenRun(const StreamRange &range, std::optional<Shuffling> shuffling)
    : range(range), shuffling(shuffling), place(getStart(0)) {}

TokenRun::Place TokenRun::getStart(int64_t epoch) const {
  return {.epoch = epoch, .token = shuffling ? 0 : range.leadingTokens};
}

void TokenRun::seek(const Place &to) {
  place = to;
  segment = to.segment;
  resumeAt = to.start.offset < 0 ? std::nullopt : std::optional(to.start);
  reader.reset();
  isLoaded = false;
}

int64_t TokenRun::read(std::span<int32_t> out) {
  int64_t filled = 0;
  while (filled < std::ssize(out) && advance()) {
    int64_t count = std::min(std::ssize(out) - filled, std::ssize(tokens) - place.token);
    std::copy_n(tokens.begin() + place.token, count, out.begin() + filled);
    place.token += count;
    filled += count;
  }
  return filled;
}

std::optional<int32_t> TokenRun::peek() {
  return advance() ? std::optional(tokens[place.token]) : std::nullopt;
}

bool TokenRun::advance() {
  for (int64_t firstEpoch = place.epoch; !isLoaded || place.token >= std::ssize(tokens);) {
    if (isLoaded) {
      place.token = 0;
      if (++place.passage < std::ssize(window)) {
        tokenizePassage();
        continue;
      }
      place.passage = 0;
    }
    isLoaded = fillWindow() && place.passage < std::ssize(window);
    if (isLoaded)
      tokenizePassage();
    else if (!shuffling)
      return false;
    else if (place.epoch - firstEpoch < kMostEmptyEpochs)
      seek(getStart(place.epoch + 1));
    else
      fail("{} has no documents left. Do not change a file while it is in use", range.name);
  }
  return true;
}

bool TokenRun::fillWindow() {
  window.clear();
  for (int64_t bytes = 0; readPassage();) {
    const Passage &last = window.back().passage;
    if (window.size() == 1) {
      place.segment = segment;
      place.start = last.start;
    }
    bytes += last.getBytes();
    // Any passage but a record may go on in the next, so it ends the window.
    if (!shuffling || !last.isRecord || std::ssize(window) >= shuffling->documents ||
        bytes >= shuffling->bytes)
      break;
  }
  return !window.empty();
}

bool TokenRun::readPassage() {
  for (; const Segment *current = findSegment(segment); ++segment) {
    if (!reader)
      reader.emplace(*range.collection, *current, std::exchange(resumeAt, std::nullopt));
    if (std::optional<Passage> passage = reader->next()) {
      bool isAfterJump = shuffling && reader->isFirst(*passage);
      window.push_back({std::move(*passage), isAfterJump});
      return true;
    }
    reader.reset();
  }
  return false;
}

void TokenRun::tokenizePassage() {
  int64_t index = place.passage;
  int64_t records = std::ssize(window) - (window.back().passage.isRecord ? 0 : 1);
  if (shuffling && index < records)
    index = permute(index, records,
                    drawShuffle(shuffling->seed,
                                {place.epoch, shuffling->lane, place.segment, place.start.offset}));
  const auto &[passage, isAfterJump] = window[index];
  const Reading &reading = range.collection->reading;
  passage.tokenize(reading, tokens);
  if (isAfterJump && !passage.isSeparated && !passage.text.empty())
    tokens.insert(tokens.begin(), reading.tokenizer->getSeparator());
}

const Segment *TokenRun::findSegment(int64_t number) const {
  int64_t count = std::ssize(range.segments);
  if (!shuffling)
    return number < count ? &range.segments[number] : nullptr;
  number = number * shuffling->lanes + shuffling->lane;
  if (number >= count)
    return nullptr;
  return &range.segments[permute(number, count, drawShuffle(shuffling->seed, {place.epoch}))];
}

} // namespace eve::runtime
