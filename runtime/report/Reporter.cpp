#include "runtime/report/Reporter.h"

#include "runtime/report/MetricsLog.h"
#include "runtime/report/ProgressView.h"

namespace eve::runtime {

struct Reporter::Files {
  explicit Files(const ReportingPlan &plan) : metrics(plan.metrics, plan.start.step) {}

  MetricsLog metrics;
};

Reporter::Reporter(const ReportingPlan &plan, Console &console, Team &team)
    : view(std::make_unique<ProgressView>(
          console,
          ProgressView::Steps{plan.start.step, plan.stopStep, plan.facts.steps, plan.logEvery})),
      last(plan.start) {
  team.lead([&] { files = std::make_unique<Files>(plan); });
}

Reporter::~Reporter() = default;

void Reporter::addStep(const Progress &progress, const StepResult &result) {
  last = progress;
  if (files)
    files->metrics.addStep(progress, result);
  view->showStep(progress.step, result);
}

void Reporter::addSaveStall(double seconds) {}

void Reporter::showValidating(int64_t tokens) { view->showValidating(tokens); }

void Reporter::addValidation(int64_t step, double loss) {
  if (files)
    files->metrics.addValidation(step, loss);
  view->showValidation(step, loss);
}

bool Reporter::hasValidation(int64_t step) const {
  return files && files->metrics.hasValidation(step);
}

void Reporter::sync() {
  if (files)
    files->metrics.sync();
}

void Reporter::end(Ending ending) {}

void Reporter::showDone(const Path &weights) { view->showEnd(last, weights.string()); }

} // namespace eve::runtime
