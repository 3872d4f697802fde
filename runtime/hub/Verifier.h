#pragma once

#include "runtime/hub/Listing.h"

#include <memory>

namespace eve::runtime::hub {

/// Hashes a file's bytes, in order, with the libcrypto that libcurl brings. It passes anything if
/// the server gives no hash of a known kind.
class Verifier {
public:
  explicit Verifier(const RemoteFile &file);
  ~Verifier();

  void add(std::span<const std::byte> data);
  /// Whether all that was added is the file. Nothing may follow it.
  bool finish();

private:
  class Digest;

  std::string expected;
  /// One of them must give `expected`.
  std::vector<std::unique_ptr<Digest>> digests;
};

} // namespace eve::runtime::hub
