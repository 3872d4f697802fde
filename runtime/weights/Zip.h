// Finds the members of a zip archive that are stored as they are.
#pragma once

#include "runtime/support/File.h"

#include <map>

namespace eve::runtime {

struct ZipMember {
  /// Of its bytes in the archive, all of which are there.
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// Refuses an archive that is cut short, compressed or encrypted.
std::map<std::string, ZipMember> listZip(const File &file);

} // namespace eve::runtime
