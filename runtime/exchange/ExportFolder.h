// The folder that `export` writes. Its manifest lists the export's files, so that the next one can
// remove them and no others.
#pragma once

#include "runtime/run/Record.h"
#include "runtime/support/File.h"

#include <optional>

namespace eve::runtime {

class ExportFolder {
public:
  using Flags = decltype(Settings::flags);

  explicit ExportFolder(Path path) : path(std::move(path)) {}

  /// Where the new files are written first.
  Path getStagingPath() const { return (path / "export").concat(kPartialSuffix); }

  /// Refuses a folder that holds a run, any of the `needed` weights, or files of a model that are
  /// not as an export wrote them, and one in the hub's cache.
  void checkUsable(std::span<const Path> needed) const;
  /// Puts the files of the staging folder in the place of an older export's. `flags` are the run's.
  void commit(const Flags &flags) const;
  /// Those that `commit` was given, if this is an export.
  std::optional<Flags> readFlags() const;

private:
  Path path;
};

} // namespace eve::runtime
