#pragma once

#include "runtime/device/Device.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Console.h"

#include <memory>

namespace eve::runtime {

/// Gives a program the target under test, and opens a device that it must outlive.
using DeviceOpener = std::function<std::unique_ptr<Device>(program::Program &)>;

/// A card runs an entry directly the first time, and as a graph the second.
inline constexpr int kSelfTestRounds = 2;

/// The largest difference, as a share of the largest expected element. NaN counts as infinite.
double measureError(std::span<const float> found, std::span<const float> expected);

/// Gathers comparisons, and prints one line for each subject.
class Findings {
public:
  explicit Findings(Console &console) : console(console) {}

  /// Runs `checks`, which call `add`, and prints what they found. An error that they throw is a
  /// failure of `name`, and stops no other part.
  void runPart(const std::string &name, const std::function<void()> &checks);
  /// Prints what has been added since it last did.
  void report();
  /// `where` is shown if `error` is above `tolerance`.
  void add(const std::string &subject, double error, double tolerance, const std::string &where);

  int64_t passed = 0;
  int64_t failed = 0;
  /// The lines that were printed for those.
  std::vector<std::string> failures;

private:
  struct Subject {
    std::string name;
    int64_t comparisons = 0;
    double error = 0;
    double tolerance = 0;
    std::vector<std::string> failures;
  };

  void print(bool isRight, const std::string &name, const std::string &detail);

  Console &console;
  std::vector<Subject> subjects;
};

} // namespace eve::runtime
