#pragma once

#include <string>
#include <string_view>

namespace eve::runtime {

/// How many bytes at the start of `text` are whole, valid characters.
size_t countValidUtf8(std::string_view text);

/// Turns a stream of bytes into valid UTF-8, with U+FFFD for each sequence that is not.
class Utf8Repairer {
public:
  /// The characters that `bytes` completes.
  std::string add(std::string_view bytes);
  std::string finish();

private:
  std::string pending;
};

} // namespace eve::runtime
