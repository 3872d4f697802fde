#include "runtime/report/ReportPage.h"

#include "runtime/report/Embedded.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <ctime>

namespace eve::runtime {
namespace {

std::string formatNumber(double number) {
  return std::isfinite(number) ? fmt::format("{:.6g}", number) : "null";
}

/// A bucket is its first and last step, its counts, and its mean, least and greatest value.
std::string formatSeries(const Series &series) {
  std::vector<std::string> buckets;
  for (const Series::Bucket &bucket : series.getBuckets())
    buckets.push_back(fmt::format("[{},{},{},{},{},{},{}]", bucket.firstStep, bucket.lastStep,
                                  bucket.count, bucket.finite,
                                  formatNumber(bucket.sum / static_cast<double>(bucket.finite)),
                                  formatNumber(bucket.least), formatNumber(bucket.most)));
  return fmt::format(R"({{"last":{},"buckets":[{}]}})", formatNumber(series.getLast()),
                     fmt::join(buckets, ","));
}

std::string formatHistory(const History &history) {
  std::vector<std::string> series, means;
  for (const auto &[key, values] : history.series)
    if (key != "tokens" && key != "skipped_steps") // The progress has their last values.
      series.push_back(fmt::format("{}:{}", quoteJson(key), formatSeries(values)));
  for (const auto &[key, mean] : history.means)
    means.push_back(fmt::format("{}:{}", quoteJson(key), formatNumber(mean.get())));
  return fmt::format(R"("series":{{{}}},"means":{{{}}})", fmt::join(series, ",\n"),
                     fmt::join(means, ","));
}

/// In JSON a "<" is always inside a string. Without any, no text can end the element that holds it.
std::string escapeForHtml(std::string_view json) {
  std::string escaped;
  for (char letter : json)
    if (letter == '<')
      escaped += "\\u003c";
    else
      escaped += letter;
  return escaped;
}

void fillIn(std::string &page, std::string_view blank, std::string_view text) {
  page.replace(page.find(blank), blank.size(), text);
}

std::string getFolderName(const Path &folder) {
  return (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename();
}

} // namespace

void writeReportPage(const Path &folder, const RunFacts &facts, const Progress &progress,
                     const History &history, std::string_view state) {
  std::string run = fmt::format(
      R"({{"name":{},"state":"{}","time":{},"step":{},"skipped":{},"tokens":{},"facts":{},{}}})",
      quoteJson(getFolderName(folder)), state, std::time(nullptr), progress.step,
      progress.step - progress.updates, progress.tokens, formatFacts(facts),
      formatHistory(history));
  std::string page(kReportPage);
  fillIn(page, "/* report.js */", kReportScript);
  fillIn(page, "/* the run */", escapeForHtml(run));

  // Unlike `publish`, this never waits for the disk, which may be busy with a checkpoint.
  Path path = getReportPath(folder), partial = Path(path).concat(kPartialSuffix);
  try {
    File::create(partial).write(page);
    if (std::rename(partial.c_str(), path.c_str()) != 0)
      failOnPath("write", path, errno);
  } catch (...) {
    std::remove(partial.c_str());
    throw;
  }
}

} // namespace eve::runtime
