// What a run has logged so far, in memory that does not grow with its length.
#pragma once

#include "runtime/report/LogLine.h"

#include <array>
#include <cmath>
#include <map>

namespace eve::runtime {

/// The values of one key. The more there are, the more of them share a bucket.
class Series {
public:
  static constexpr size_t kMostBuckets = 512;

  struct Bucket {
    int64_t firstStep = 0;
    int64_t lastStep = 0;
    int64_t count = 0;
    /// The sum and the extremes leave out the others.
    int64_t finite = 0;
    double sum = 0;
    double least = INFINITY;
    double most = -INFINITY;

    void append(const Bucket &later);
  };

  void add(int64_t step, double value);
  const std::vector<Bucket> &getBuckets() const { return buckets; }
  double getLast() const { return last; }

private:
  std::vector<Bucket> buckets;
  /// The count of a full bucket.
  int64_t width = 1;
  double last = NAN;
};

/// Of the last values.
class RunningMean {
public:
  static constexpr int64_t kWindow = 100;

  /// It takes what the log can hold, so a resume that reads the log comes to the same bits.
  void add(float value) { values[count++ % kWindow] = value; }
  double get() const;

private:
  std::array<float, kWindow> values{};
  int64_t count = 0;
};

struct History {
  void add(const LogLine &line);

  std::map<std::string, Series> series;
  /// Of the loss and the model's metrics, where they are finite and the step was not skipped.
  std::map<std::string, RunningMean> means;
};

} // namespace eve::runtime
