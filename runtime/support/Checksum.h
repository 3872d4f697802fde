#pragma once

#include "runtime/support/File.h"

#include <memory>

namespace eve::runtime {

/// XXH64 of a stream of bytes.
class Checksum {
public:
  Checksum();
  ~Checksum();

  void add(std::span<const std::byte> data);
  /// Sixteen hexadecimal digits, as `xxhsum` prints them.
  std::string finish() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

std::string checksumText(std::string_view text);
std::string checksumFile(const Path &path);

} // namespace eve::runtime
