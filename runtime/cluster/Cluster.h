// The processes of one job, and the short messages by which they agree on things.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

/// While it lives, each rank is watched. If one dies or stops, the others name it and exit,
/// whatever they are waiting for. One that is only slow is waited for.
class Cluster {
public:
  virtual ~Cluster() = default;

  virtual int64_t getRank() const = 0;
  virtual int64_t getSize() const = 0;
  /// The ranks on this machine, rising, this one included.
  virtual const std::vector<int64_t> &getNeighbours() const = 0;

  /// Every rank's message, by rank. All ranks call it, in the same order.
  virtual std::vector<std::string> exchange(std::string_view message) = 0;

  /// Ends the job for a failure that the others cannot know of. They exit, naming this rank.
  virtual void abort(std::string_view reason) = 0;
};

} // namespace eve::runtime
