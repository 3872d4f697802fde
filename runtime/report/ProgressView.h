#pragma once

#include "runtime/support/Console.h"
#include "runtime/support/Stopwatch.h"
#include "runtime/train/Stepper.h"

namespace eve::runtime {

/// Shows how training goes: as a bar on a terminal, and as plain lines elsewhere.
class ProgressView {
public:
  struct Steps {
    /// Done before this process started.
    int64_t first;
    int64_t stop;
    int64_t total;
    int64_t perLine;
  };

  ProgressView(Console &console, Steps steps) : console(console), steps(steps) {}

  void showStep(int64_t step, const StepResult &result);
  void showValidating(int64_t tokens);
  void showValidation(int64_t step, double loss);
  void showEnd(const Progress &progress, std::string_view weights);

private:
  std::string formatStep(int64_t step) const;
  /// Whether the status line is old enough to be drawn again.
  bool takeRedraw();

  Console &console;
  Steps steps;
  Stopwatch clock;
  /// When the first step ended. It touches all memory, so it says little about the others.
  double warmTime = 0;
  double drawTime = -1;
  /// Of the steps since the speed was last shown.
  int64_t tokens = 0;
  double seconds = 0;
};

} // namespace eve::runtime
