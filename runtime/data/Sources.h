// From the words after --data to files.
#pragma once

#include "runtime/data/Dataset.h"
#include "runtime/documents/Find.h"
#include "runtime/hub/Hub.h"

namespace eve::runtime {

struct Sources {
  std::vector<SourceFile> files;
  /// For messages: the first source, and how many follow.
  std::string name;
};

/// Each of `names` is a path, a folder, a glob or an id on the hub.
Sources findSources(std::span<const std::string> names, const DatasetChoice &choice, Wanted wanted,
                    Console &console);

inline bool isRemote(const SourceFile &file) { return !file.version.empty(); }

/// Goes by the bytes of small data, by samples of large data, and by what a server says of its
/// files. It counts no tokens.
Dataset::Identity identifyFiles(std::span<const SourceFile> files);

} // namespace eve::runtime
