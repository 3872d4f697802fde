#pragma once

#include "runtime/report/Reporter.h"
#include "runtime/run/RunFolder.h"
#include "runtime/train/Stepper.h"

namespace eve::runtime {

struct TrainingPlan {
  int64_t maxSteps = 1;
  /// The last step to take now. Below `maxSteps`, the run is left to be resumed.
  int64_t stopStep = 1;
  /// On each data rank.
  int64_t microSteps = 1;
  int64_t seed = 0;
  /// 0 for never.
  int64_t saveEvery = 0;
  /// 0 for all.
  int64_t keep = 0;
  /// 0 for only at the end.
  int64_t validateEvery = 0;
  bool validateAtStart = false;
};

/// Steps, validates, logs and saves, until the plan is done or a signal comes. Each rank has one,
/// and they all take the same turns.
class Trainer {
public:
  /// More skipped steps in a row than this end the run, unless the loss scale can still fall.
  static constexpr int64_t kMostSkips = 10;

  /// `device` must hold the variables of `record`'s step. `validation` may be null.
  Trainer(const program::Program &program, Device &device, BatchSource &data,
          BatchSource *validation, RunFolder &folder, Reporter &reporter, Console &console,
          Team &team, const TrainingPlan &plan, Record record);

  /// Returns whether the run is finished.
  bool train();

private:
  /// Starts a step, and then logs the one before. False if an interrupt cut it short.
  bool takeStep();
  /// Whether the step after `step` may start before that has ended.
  bool mayRunAhead(int64_t step) const;
  void finishPendingStep();
  bool isSaveDue(int64_t step) const;
  bool isValidationDue(int64_t step) const;
  bool validateIfDue();
  void saveCheckpoint();
  void finish();
  /// Calls `action`, and saves what has been trained before passing on its error.
  void savingOnError(const std::function<void()> &action);

  const program::Program &program;
  Device &device;
  BatchSource *validation;
  RunFolder &folder;
  Reporter &reporter;
  Console &console;
  Team &team;
  TrainingPlan plan;
  Record record;
  Stepper stepper;
  int64_t savedStep = 0;
  int64_t firstStep;
  /// While there is one, the device is ahead of `record`, and must not be saved.
  std::optional<PendingStep> pending;
};

} // namespace eve::runtime
