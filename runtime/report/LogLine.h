// A line of metrics.jsonl. Every other report is made from these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

inline constexpr std::string_view kValidationKey = "val_loss";
inline constexpr std::string_view kMeanPrefix = "mean.";

enum class KeyKind : uint8_t {
  /// The loss, or a metric of the model's. These have running means.
  Result,
  Number,
  /// A whole number.
  Count,
  /// Present only when true.
  Mark,
  /// It comes from a clock, so few digits are kept.
  Timing,
};

KeyKind getKeyKind(std::string_view key);
/// Keeps a model's metric from taking the place of one of the log's own keys.
std::string getMetricKey(const std::string &metric);

struct LogLine {
  int64_t step = 0;
  /// null is NaN, and true is 1.
  std::vector<std::pair<std::string, double>> values;

  void add(std::string_view key, double value) { values.emplace_back(key, value); }
  bool has(std::string_view key) const;
};

/// With its newline.
std::string formatLine(const LogLine &line);
/// Empty unless `text` is a flat object of numbers that has a step.
std::optional<LogLine> parseLine(std::string_view text);

} // namespace eve::runtime
