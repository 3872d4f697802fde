#include "runtime/cuda/CardClock.h"

#include <utility>

namespace eve::runtime {

void CardClock::enter(std::optional<StepPhase> phase) {
  if (phase == (marks.empty() ? std::nullopt : marks.back().phase))
    return;
  if (spare.empty())
    spare.push_back(cu::createEvent(cu::kEventDefault));
  cu::getDriver().recordEvent(spare.back().get(), stream);
  marks.push_back({std::move(spare.back()), phase});
  spare.pop_back();
}

std::function<PhaseTimes()> CardClock::take() {
  return [this, taken = std::make_shared<std::vector<Mark>>(std::exchange(marks, {}))] {
    PhaseTimes times;
    for (auto mark = taken->begin(); mark != taken->end(); ++mark) {
      if (mark->phase) { // Every entry ends with a mark that has none.
        float milliseconds = 0;
        cu::getDriver().getElapsedTime(&milliseconds, mark->event.get(), mark[1].event.get());
        times[*mark->phase] += milliseconds / 1e3;
      }
      spare.push_back(std::move(mark->event));
    }
    taken->clear();
    return times;
  };
}

} // namespace eve::runtime
