#pragma once

#include "runtime/data/Sources.h"
#include "runtime/documents/DocumentReader.h"

namespace eve::runtime {

/// Records as JSON, which can be read again in any order. Those of a plain file stay where they
/// are, and the others are copied to a temporary file.
class RecordStore {
public:
  explicit RecordStore(Sources sources) : sources(std::move(sources)) {}

  const std::string &getName() const { return sources.name; }
  std::span<const SourceFile> getFiles() const { return sources.files; }

  /// Reads all records, and keeps those that `isWanted`. An error of that makes a record a bad one.
  void load(const ReadOptions &options, const std::function<bool(std::string_view)> &isWanted);

  int64_t getSize() const { return std::ssize(addresses); }
  std::string read(int64_t record);
  const SourceFile &getFile(int64_t record) const { return sources.files[addresses[record].file]; }

private:
  struct Address {
    int64_t offset = 0;
    uint32_t bytes = 0;
    uint32_t file = 0;
  };

  /// Returns where the copy is.
  int64_t copy(std::string_view text);
  void flush();

  Sources sources;
  std::vector<DataKind> kinds;
  std::vector<Address> addresses;
  /// One at a time, since there may be more files than a process may open.
  std::unique_ptr<DocumentReader> openReader;
  uint32_t openFile = 0;
  /// The temporary file has no name, so it goes however the process ends.
  std::optional<File> copyWriter, copyReader;
  std::string unwritten;
  int64_t copiedBytes = 0;
};

} // namespace eve::runtime
