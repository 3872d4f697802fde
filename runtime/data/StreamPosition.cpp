#include "runtime/data/StreamPosition.h"

#include "runtime/support/Error.h"

#include <array>
#include <sstream>

namespace eve::runtime {

/// In the order of the text.
static std::array<int64_t *, 7> listNumbers(Lane::Place &place) {
  TokenRun::Place &run = place.start;
  return {&run.epoch,   &run.segment, &run.start.offset, &run.start.lines,
          &run.passage, &run.token,   &place.rows};
}

std::string StreamPosition::format() const {
  std::string text = fmt::format("{}{} {} {}", kStreamPositionPrefix, kVersion, plan, microBatches);
  for (auto [lane, place] : lanes) {
    text += fmt::format("; {}", lane);
    for (const int64_t *number : listNumbers(place))
      text += fmt::format(" {}", *number);
  }
  return text;
}

std::optional<StreamPosition> StreamPosition::parse(const std::string &text) {
  if (!text.starts_with(kStreamPositionPrefix))
    return std::nullopt;
  std::istringstream words(text.substr(kStreamPositionPrefix.size()));
  int64_t version = 0;
  if (words >> version && version > kVersion)
    fail("the saved position in the data has version {}, and this executable reads up to version "
         "{}. Compile the model with a newer eve",
         version, kVersion);
  StreamPosition position;
  bool isSound = words >> position.plan >> position.microBatches && position.microBatches >= 0;
  for (char mark = 0; isSound && words >> mark;) {
    int64_t lane = 0;
    words >> lane;
    Lane::Place &place = position.lanes[lane];
    for (int64_t *number : listNumbers(place))
      words >> *number;
    const TokenRun::Place &run = place.start;
    isSound = words && mark == ';' &&
              std::min({run.epoch, run.segment, run.passage, run.token, place.rows}) >= 0;
  }
  if (!isSound)
    fail("the saved position in the data, '{}', is garbled. Resume from another checkpoint", text);
  return position;
}

} // namespace eve::runtime
