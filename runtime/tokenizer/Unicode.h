// Unicode as the `tokenizers` library has it, whichever version PCRE2 and utf8proc have.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace eve::runtime::tokenizer {

inline constexpr int32_t kNoCharacter = -1;

struct Character {
  /// `kNoCharacter` for a byte that is not part of valid UTF-8.
  int32_t code;
  size_t bytes;
};

/// `text` is not empty.
Character readFirst(std::string_view text);
Character readLast(std::string_view text);
std::string encodeUtf8(int32_t code);

inline bool continuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }
bool isAscii(std::string_view text);

enum class CharacterClass : uint8_t { Space, Letter, Digit, Mark, Punctuation, Other };

CharacterClass classify(int32_t code);

/// `text` for PCRE2 to match in: a character that it would class wrongly, or a byte that is not
/// UTF-8, gives way to a stand-in of the same length. The result may lie in `storage`.
std::string_view disguise(std::string_view text, std::string &storage);

enum class NormalForm : uint8_t { Nfc, Nfd, Nfkc, Nfkd };

/// Bytes that are not UTF-8 stay as they are.
std::string normalizeUnicode(std::string_view text, NormalForm form);

} // namespace eve::runtime::tokenizer
