#pragma once

#include "runtime/data/Batcher.h"

#include <cmath>
#include <map>
#include <memory>

namespace eve::runtime {

/// What --data or --val-data names, or a part of it: a stream of tokens, or records.
class Dataset {
public:
  /// What tells a resumed run that its data has changed.
  struct Identity {
    using Parts = std::map<std::string, std::string>;

    /// 0 for data that is not counted before it is read.
    int64_t tokens = 0;
    std::string fingerprint;
    /// Checksums of its files, by name. They only serve to say what has changed.
    Parts parts;
  };

  virtual ~Dataset() = default;

  /// Of all that its files hold. Taking it also finds bad ids before training starts.
  virtual Identity identify() = 0;
  /// Lines that tell of records that are skipped or cut.
  virtual std::vector<std::string> describeLosses() const { return {}; }
  /// "2,000 steps of ...: 3.00 passes over ...", where a step takes `rows` of `length`.
  virtual std::string describeRun(int64_t steps, int64_t rows, int64_t length) const = 0;
  /// Of one pass.
  virtual int64_t countRows(int64_t length) const = 0;
  /// How many positions of a row of `length` are not padding.
  virtual double getMeanLength(int64_t length) const { return static_cast<double>(length); }

  /// Takes the last `share` out.
  virtual std::unique_ptr<Dataset> splitOff(double share) = 0;
  /// Keeps only the first rows of `length`, which have about so many `targets`.
  virtual void keepFirst(int64_t targets, int64_t length) = 0;
  /// Refuses data that has nothing to score.
  virtual std::unique_ptr<BatchSource> open(const BatchOptions &options) const = 0;
};

/// A line for each kind of difference. A part that has only moved makes none.
std::vector<std::string> describeChanges(const Dataset::Identity::Parts &before,
                                         const Dataset::Identity::Parts &now);

/// What `describeRun` says of data that has `size` of some `unit`, such as "token".
std::string describePasses(int64_t steps, int64_t perStep, int64_t size, std::string_view unit,
                           std::string_view name);

/// Both start as the name of the whole.
void nameSplit(std::string &head, std::string &tail);

/// Takes the last `share` out of `range`, which has a `start`, a `size` and a `name`.
template <typename Range>
Range takeTail(Range &range, double share) {
  Range tail = range;
  tail.size = std::llround(static_cast<double>(range.size) * share);
  range.size -= tail.size;
  tail.start += range.size;
  nameSplit(range.name, tail.name);
  return tail;
}

} // namespace eve::runtime
