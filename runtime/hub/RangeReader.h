#pragma once

#include "runtime/hub/Listing.h"
#include "runtime/hub/Transfer.h"

namespace eve::runtime::hub {

/// Reads a file on the hub through range requests, and goes on at the same byte after a setback.
class RangeReader {
public:
  /// Skipping so many bytes costs less than a new request.
  static constexpr int64_t kMostSkippedBytes = 1 << 20;

  RangeReader(const Id &id, const RemoteFile &file);

  /// Whether the reply that is open will come to `offset` soon.
  bool isNear(int64_t offset) const;
  /// Fills all of `data`. Any new request asks for the bytes up to `end` too.
  void read(int64_t offset, std::span<std::byte> data, int64_t end, Patience &patience);

private:
  void open(int64_t offset, int64_t end, const Patience &patience);
  std::unique_ptr<Transfer> request(std::vector<std::string> headers, const Patience &patience);

  Id id;
  std::string url;
  int64_t bytes;
  std::unique_ptr<Transfer> reply;
  /// The bytes of the file that `reply` has still to give.
  int64_t position = 0;
  int64_t limit = 0;
  bool isRangeIgnored = false;
};

} // namespace eve::runtime::hub
