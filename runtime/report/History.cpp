#include "runtime/report/History.h"

#include <algorithm>
#include <numeric>

namespace eve::runtime {

void Series::Bucket::append(const Bucket &later) {
  lastStep = later.lastStep;
  count += later.count;
  finite += later.finite;
  sum += later.sum;
  least = std::min(least, later.least);
  most = std::max(most, later.most);
}

void Series::add(int64_t step, double value) {
  last = value;
  Bucket single =
      std::isfinite(value) ? Bucket{step, step, 1, 1, value, value, value} : Bucket{step, step, 1};
  if (!buckets.empty() && buckets.back().count < width)
    return buckets.back().append(single);
  if (buckets.size() == kMostBuckets) {
    for (size_t pair = 0; pair < kMostBuckets / 2; ++pair) {
      buckets[pair] = buckets[2 * pair];
      buckets[pair].append(buckets[2 * pair + 1]);
    }
    buckets.resize(kMostBuckets / 2);
    width *= 2;
  }
  buckets.push_back(single);
}

double RunningMean::get() const {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(std::min(count, kWindow));
}

void History::add(const LogLine &line) {
  bool isSkipped = line.has("skipped");
  for (const auto &[key, value] : line.values) {
    if (key.starts_with(kMeanPrefix))
      continue;
    series[key].add(line.step, value);
    if (!isSkipped && std::isfinite(value) && getKeyKind(key) == KeyKind::Result)
      means[key].add(static_cast<float>(value));
  }
}

} // namespace eve::runtime
