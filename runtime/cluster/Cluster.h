// The processes of one job, and the short messages by which they agree on things.
#pragma once

#include "runtime/support/Error.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

/// While it lives, each rank is watched. If one dies or stops, the others name it and exit,
/// whatever they are waiting for. One that is only slow is waited for.
class Cluster {
public:
  /// Of a message of `exchange`.
  static constexpr int64_t kMostBytes = 16 << 20;

  /// Waits until all ranks have finished.
  virtual ~Cluster() = default;

  virtual int64_t getRank() const = 0;
  virtual int64_t getSize() const = 0;
  /// The ranks on this machine, rising, this one included.
  virtual const std::vector<int64_t> &getNeighbours() const = 0;
  /// The numeric address at which the other ranks can reach this machine.
  virtual std::string getAddress() const { return "127.0.0.1"; }

  /// Every rank's message, by rank. All ranks call it, in the same order.
  virtual std::vector<std::string> exchange(std::string_view message) = 0;

  /// Ends the job for a failure that the others cannot know of. All ranks exit with its status, and
  /// it is printed once. A lone rank throws it instead. Any thread may call it.
  virtual void abort(const Error &error) = 0;
};

/// Of one rank, with no sockets or threads.
std::unique_ptr<Cluster> createLoneCluster();

} // namespace eve::runtime
