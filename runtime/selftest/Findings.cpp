#include "runtime/selftest/Findings.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <cmath>
#include <utility>

namespace eve::runtime {

double measureError(std::span<const float> found, std::span<const float> expected) {
  double difference = 0;
  double scale = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    double distance = std::abs(double{found[index]} - expected[index]);
    if (!std::isfinite(distance))
      return INFINITY;
    difference = std::max(difference, distance);
    scale = std::max(scale, std::abs(double{expected[index]}));
  }
  return difference == 0 ? 0 : difference / scale;
}

void Findings::runPart(const std::string &name, const std::function<void()> &checks) {
  std::optional<std::string> problem;
  try {
    checks();
  } catch (const Error &error) {
    problem = error.what();
  }
  report();
  if (problem)
    print(false, name, *problem);
}

void Findings::report() {
  for (const Subject &subject : std::exchange(subjects, {})) {
    bool isRight = subject.failures.empty();
    print(isRight, subject.name,
          fmt::format("error {:.1e} of {:.1e} allowed, in {}{}", subject.error, subject.tolerance,
                      formatCount(subject.comparisons, "comparison"),
                      isRight ? "" : ": " + formatList(subject.failures, 4)));
  }
}

void Findings::print(bool isRight, const std::string &name, const std::string &detail) {
  std::string line = fmt::format("{:<6}{:<28}{}", isRight ? "ok" : "FAIL", name, detail);
  console.printLine(line);
  ++(isRight ? passed : failed);
  if (!isRight)
    failures.push_back(line);
}

void Findings::add(const std::string &name, double error, double tolerance,
                   const std::string &where) {
  auto found = std::ranges::find(subjects, name, &Subject::name);
  Subject &subject = found == subjects.end() ? subjects.emplace_back(Subject{name}) : *found;
  ++subject.comparisons;
  subject.error = std::max(subject.error, error);
  subject.tolerance = std::max(subject.tolerance, tolerance);
  if (error > tolerance)
    subject.failures.push_back(where);
}

} // namespace eve::runtime
