#include "runtime/report/ProgressView.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <cmath>

namespace eve::runtime {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr int64_t kWidestBar = 30;

/// Empty if there is no room.
std::string formatBar(double share, int64_t room) {
  int64_t width = std::min(room - 4, kWidestBar);
  if (width < 5)
    return "";
  auto filled = static_cast<size_t>(share * static_cast<double>(width));
  return fmt::format("  [{:<{}}]", std::string(filled, '='), width);
}

} // namespace

void ProgressView::showStep(int64_t step, const StepResult &result) {
  if (result.outcome != StepResult::Outcome::Updated)
    console.warn(fmt::format("step {}: update skipped, because {}", step, explainSkip(result)));
  tokens += result.tokens;
  seconds += result.seconds;
  int64_t warmSteps = step - steps.first - 1;
  if (warmSteps == 0)
    warmTime = clock.seconds();
  bool isTerminal = console.getColumns() > 0;
  bool isLine =
      step == steps.stop || (!isTerminal && (warmSteps == 0 || step % steps.perLine == 0));
  if (!isLine && !takeRedraw())
    return;

  double perStep = warmSteps == 0 ? result.seconds
                                  : (clock.seconds() - warmTime) / static_cast<double>(warmSteps);
  std::string speed = fmt::format("{} tokens/s  {} left",
                                  formatCount(std::llround(static_cast<double>(tokens) / seconds)),
                                  formatDuration(perStep * static_cast<double>(steps.stop - step)));
  tokens = 0;
  seconds = 0;
  std::string head = formatStep(step);
  if (isLine) {
    console.printLine(fmt::format("{}  loss {:.4f}  lr {:.2e}  norm {:.3f}  {}", head, result.loss,
                                  result.lr, result.gradNorm, speed));
    return;
  }
  constexpr int64_t kFiguresWidth = 48; // Fixed, so that the bar does not jump.
  std::string bar = formatBar(static_cast<double>(step) / static_cast<double>(steps.total),
                              console.getColumns() - std::ssize(head) - kFiguresWidth);
  console.showStatus(fmt::format("{}{}  loss {:.4f}  {}", head, bar, result.loss, speed));
}

void ProgressView::showValidating(int64_t done) {
  if (takeRedraw())
    console.showStatus(fmt::format("validating: {}", formatCount(done, "token")));
}

void ProgressView::showValidation(int64_t step, double loss) {
  console.printLine(fmt::format("{}  val_loss {:.4f}", formatStep(step), loss));
  drawTime = -1;
}

void ProgressView::showEnd(const Progress &progress, std::string_view weights) {
  if (int64_t skipped = progress.step - progress.updates; skipped > 0)
    console.warn(fmt::format("{} of {} skipped", skipped, formatCount(progress.step, "update")));
  console.printLine(fmt::format("Done in {}, after {}. {}{}", formatDuration(clock.seconds()),
                                formatCount(progress.tokens, "token"),
                                weights.empty() ? "Nothing was saved" : "The weights are in ",
                                weights));
}

std::string ProgressView::formatStep(int64_t step) const {
  return fmt::format("step {:>{}}/{}", step, std::to_string(steps.total).size(), steps.total);
}

bool ProgressView::takeRedraw() {
  if (console.getColumns() == 0 || clock.seconds() - drawTime < kRedrawSeconds)
    return false;
  drawTime = clock.seconds();
  return true;
}

} // namespace eve::runtime
