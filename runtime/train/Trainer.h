#pragma once

#include "runtime/report/Reporter.h"
#include "runtime/run/Saver.h"
#include "runtime/train/Stepper.h"
#include "runtime/train/TrainingPlan.h"

namespace eve::runtime {

/// Steps, validates, logs and saves, until the plan is done or a signal comes. Each rank has one,
/// and they all take the same turns.
class Trainer {
public:
  /// More skipped steps in a row than this end the run, unless the loss scale can still fall.
  static constexpr int64_t kMostSkips = 10;

  /// `device` and `data` must be as `record`'s step left them. `validation` may be null.
  Trainer(const program::Program &program, Device &device, BatchSource &data,
          BatchSource *validation, RunFolder &folder, Reporter &reporter, Console &console,
          Team &team, const TrainingPlan &plan, Record record);

  /// Returns whether the run is finished.
  bool train();

private:
  /// False if a signal cut a step or a validation short.
  bool takeSteps();
  /// Starts a step, and then logs the one before. False if an interrupt cut it short.
  bool takeStep();
  /// Whether the step after `step` may start before that has ended.
  bool mayRunAhead(int64_t step) const;
  void finishPendingStep();
  bool isSaveDue(int64_t step) const;
  bool isValidationDue(int64_t step) const;
  bool validateIfDue();
  /// Makes the ranks' places in the data into one that any mesh can go on from.
  void joinPositions();
  /// Starts to save the last whole step, once the save before has ended.
  void startSaving(Saver::Pace pace);
  /// Returns when that step has a checkpoint.
  void saveNow();
  void announce(const std::optional<Saver::Saved> &saved);
  void finish();
  void stop();
  /// False if a signal ended `action` by an error.
  bool runUnlessInterrupted(const std::function<void()> &action);
  /// The same, and saves what has been trained before passing on any other error.
  bool savingOnError(const std::function<void()> &action);

  const program::Program &program;
  Device &device;
  BatchSource &data;
  BatchSource *validation;
  RunFolder &folder;
  Reporter &reporter;
  Console &console;
  Team &team;
  TrainingPlan plan;
  Record record;
  Stepper stepper;
  Saver saver;
  int64_t savedStep = 0;
  int64_t firstStep;
  /// While there is one, the device is ahead of `record`, and must not be saved.
  std::optional<PendingStep> pending;
};

} // namespace eve::runtime
