// Files that hold one record on each line.
#pragma once

#include "runtime/support/File.h"

#include <optional>
#include <vector>

namespace eve::runtime {

class JsonLines {
public:
  /// Enough to read a record again.
  struct Address {
    int64_t offset = 0;
    uint32_t bytes = 0;
    uint32_t file = 0;
  };

  /// A folder stands for the .jsonl files under it, in the order of their paths.
  explicit JsonLines(std::span<const std::string> sources);

  /// For messages: the first source, and how many follow.
  const std::string &getName() const { return name; }

  /// Passes over blank lines. An error of `visit` gets the file and the line in front.
  void forEach(const std::function<void(std::string_view text, const Address &)> &visit) const;
  std::string read(const Address &address);
  const Path &getPath(const Address &address) const { return paths[address.file]; }

private:
  std::string name;
  std::vector<Path> paths;
  /// One at a time, since there may be more files than a process may open.
  std::optional<File> openFile;
};

} // namespace eve::runtime
