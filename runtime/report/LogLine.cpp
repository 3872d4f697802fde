#include "runtime/report/LogLine.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace eve::runtime {
namespace {

using enum KeyKind;

constexpr std::pair<std::string_view, KeyKind> kOwnKeys[] = {
    {"step", Count},          {"loss", Result},         {"lr", Number},
    {"grad_norm", Number},    {kValidationKey, Number}, {"loss_scale", Count},
    {"skipped", Mark},        {"skipped_steps", Count}, {"tokens", Count},
    {"tokens_per_s", Number}, {"tflops", Timing},       {"mfu", Timing}};

std::optional<KeyKind> findOwnKey(std::string_view key) {
  for (const auto &[own, kind] : kOwnKeys)
    if (own == key)
      return kind;
  if (key.starts_with("time."))
    return Timing;
  return key.starts_with(kMeanPrefix) ? std::optional(Number) : std::nullopt;
}

std::string formatValue(KeyKind kind, double value) {
  if (kind == Mark)
    return "true";
  if (kind == Count && std::isfinite(value))
    return fmt::format("{:.0f}", value);
  if (kind == Timing && std::isfinite(value))
    return fmt::format("{:.4g}", value);
  return formatJsonNumber(value);
}

std::optional<double> parseValue(std::string_view text) {
  if (text.starts_with("null"))
    return NAN;
  if (text.starts_with("true"))
    return 1;
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc())
    return std::nullopt;
  return value;
}

} // namespace

KeyKind getKeyKind(std::string_view key) { return findOwnKey(key).value_or(Result); }

std::string getMetricKey(const std::string &metric) {
  return findOwnKey(metric) ? "metric." + metric : metric;
}

bool LogLine::has(std::string_view key) const {
  return std::ranges::any_of(values, [&](const auto &value) { return value.first == key; });
}

std::string formatLine(const LogLine &line) {
  std::string text = fmt::format(R"({{"step": {})", line.step);
  for (const auto &[key, value] : line.values)
    text += fmt::format(R"(, "{}": {})", key, formatValue(getKeyKind(key), value));
  return text + "}\n";
}

// A resume may read millions of lines, which a general parser would take many seconds over.
std::optional<LogLine> parseLine(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  LogLine line{.step = -1};
  for (size_t open = text.find('"'); open != kNone; open = text.find('"')) {
    size_t close = text.find('"', open + 1);
    size_t start = close == kNone ? kNone : text.find_first_not_of(": ", close + 1);
    std::optional<double> value = start == kNone ? std::nullopt : parseValue(text.substr(start));
    if (!value)
      return std::nullopt;
    if (std::string_view key = text.substr(open + 1, close - open - 1); key == "step")
      line.step = std::llround(*value);
    else
      line.add(key, *value);
    text.remove_prefix(start);
  }
  return line.step < 0 ? std::nullopt : std::optional(std::move(line));
}

} // namespace eve::runtime
