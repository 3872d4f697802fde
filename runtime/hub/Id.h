// [hf://][OWNER/]NAME[@REVISION][/PATH][:SUBSET[:SPLIT]]
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace eve::runtime::hub {

enum class Kind : uint8_t { Model, Dataset };

inline constexpr std::string_view kMainBranch = "main";

struct Id {
  Kind kind = Kind::Model;
  /// OWNER/NAME. Old ids have no owner.
  std::string repository;
  /// A branch or a tag. Pinning keeps it, as in NAME@v2@COMMIT, to tell when another is asked for.
  std::string revision{kMainBranch};
  std::string commit;
  std::string path;
  std::string subset;
  std::string split;
  /// Whether nothing in its spelling says that it is not a path.
  bool mayBePath = false;

  static std::optional<Id> parse(std::string_view text, Kind kind);
  /// Fails unless `text` is an id.
  static Id read(std::string_view text, Kind kind);

  std::string format() const;
  /// "the model OWNER/NAME".
  std::string describe() const;
  /// "models" or "datasets", as the hub and the cache say.
  std::string_view getKindName() const { return kind == Kind::Model ? "models" : "datasets"; }
};

bool isHexadecimal(std::string_view text, size_t digits);
inline bool isCommit(std::string_view text) { return isHexadecimal(text, 40); }
/// Whether `path` stays in the folder that it is put after.
bool staysInside(std::string_view path);

} // namespace eve::runtime::hub
