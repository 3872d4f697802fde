#pragma once

#include "runtime/support/File.h"

#include <memory>

namespace eve::runtime {

/// Bytes that can be read anywhere: a file, here or on a server. It serves one thread at a time.
class Blob {
public:
  virtual ~Blob() = default;

  /// Fills all of `data`.
  virtual void read(int64_t offset, std::span<std::byte> data) = 0;
};

/// A file that has been found, and need not be open.
struct SourceFile {
  /// For messages. It ends in the file's own name.
  std::string name;
  int64_t bytes = 0;
  /// Empty for a file on a server.
  Path path;
  /// A server's hash of the content. Empty for a file here.
  std::string version;
  std::function<std::unique_ptr<Blob>()> open;
};

SourceFile findLocalFile(const Path &path);

} // namespace eve::runtime
