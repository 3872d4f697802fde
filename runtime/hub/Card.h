// The `configs` in the YAML at the head of a data set's README.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime::hub {

struct SplitPatterns {
  std::string name;
  std::vector<std::string> patterns;
};

struct Subset {
  std::string name;
  bool isDefault = false;
  /// Where the patterns start.
  std::string folder;
  /// If there are none, the files' names tell.
  std::vector<SplitPatterns> splits;
};

/// Empty if it names none.
std::vector<Subset> parseCard(std::string_view readme);

} // namespace eve::runtime::hub
