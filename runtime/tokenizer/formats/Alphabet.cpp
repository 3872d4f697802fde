#include "runtime/tokenizer/formats/Readers.h"

#include <array>

namespace eve::runtime::tokenizer {
namespace {

/// A printable byte of Latin-1 stands for itself, and the others get the codes after those.
struct Alphabet {
  constexpr Alphabet() {
    bytes.fill(-1);
    for (int byte = 0, spare = kByteIds; byte < kByteIds; ++byte) {
      bool isPrintable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
      codes[byte] = isPrintable ? byte : spare++;
      bytes[codes[byte]] = byte;
    }
  }

  std::array<int32_t, kByteIds> codes{};
  std::array<int32_t, 512> bytes{};
};

constexpr Alphabet kAlphabet;

} // namespace

std::string spellBytes(std::string_view bytes) {
  std::string spelling;
  for (uint8_t byte : bytes)
    spelling += encodeUtf8(kAlphabet.codes[byte]);
  return spelling;
}

std::string unspellBytes(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    auto [code, length] = readFirst(spelling);
    if (code < 0 || code >= std::ssize(kAlphabet.bytes) || kAlphabet.bytes[code] < 0)
      return "";
    bytes += static_cast<char>(kAlphabet.bytes[code]);
    spelling.remove_prefix(length);
  }
  return bytes;
}

} // namespace eve::runtime::tokenizer
