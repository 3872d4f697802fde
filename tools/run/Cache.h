#pragma once

#include "tools/run/Flags.h"

namespace eve::run {

/// A folder of executables, each named by all that it was made from, and of notes that lead from
/// requests to them. Each file appears whole or not at all, and any may be deleted at any time.
class Cache {
public:
  /// Creates the folder that the environment names.
  Cache();

  /// Each key has files of several kinds.
  Path getPath(const std::string &key, std::string_view kind) const;

  /// These count as a use of what they find.
  std::optional<Path> findExecutable(const std::string &key) const;
  std::optional<Path> findAnswer(const std::string &request) const;

  /// Waits until no other process holds it.
  runtime::File lock(const std::string &key) const;
  /// Moves `file` in, and deletes the least recently used others if the cache is then too large.
  Path addExecutable(const std::string &key, const Path &file) const;
  void addAnswer(const std::string &request, const std::string &key) const;

private:
  void trim(const Path &kept) const;

  Path folder;
  int64_t limit;
};

} // namespace eve::run
