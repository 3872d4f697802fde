#pragma once

#include "runtime/support/Error.h"

#include <array>
#include <bit>
#include <string_view>

namespace eve::runtime {

/// Reads bytes and little-endian numbers in turn, and fails rather than pass the end.
class ByteCursor {
public:
  explicit ByteCursor(std::string_view bytes) : rest(bytes) {}

  std::string_view getRest() const { return rest; }

  std::string_view take(uint64_t count) {
    if (count > rest.size())
      fail("it is cut short or garbled. Download or save it again");
    std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  template <typename Number>
  Number take() {
    std::array<char, sizeof(Number)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<Number>(bytes);
  }

private:
  std::string_view rest;
};

} // namespace eve::runtime
