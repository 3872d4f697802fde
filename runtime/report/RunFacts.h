#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace eve::runtime {

/// What is known of a run before its first step.
struct RunFacts {
  std::string model;
  int64_t parameters = 0;
  int64_t trainedParameters = 0;
  int64_t steps = 1;
  /// With full rows.
  int64_t tokenBudget = 0;
  /// Such as "2 threads".
  std::string machine;
  /// Such as "dp=2, ep=1, tp=1".
  std::string mesh;
  std::string precision;
  /// Operations a second, of all ranks together. 0 if it is not known.
  double peakFlops = 0;
  std::map<std::string, std::string> consts;
  std::map<std::string, std::string> flags;
};

/// As a JSON object, for the report and for dashboards.
std::string formatFacts(const RunFacts &facts);
/// As a JSON string. Bytes that are not UTF-8 are replaced.
std::string quoteJson(std::string_view text);

} // namespace eve::runtime
