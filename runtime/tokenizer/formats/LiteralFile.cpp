// A vocabulary for longest matches, with lines such as `2423 '\x80' 2` and `129 b'\x80' 1`.
#include "runtime/support/Error.h"
#include "runtime/tokenizer/formats/Readers.h"

namespace eve::runtime::tokenizer {
namespace {

/// Takes what follows a backslash, and returns the code that it stands for.
std::optional<int32_t> takeEscape(std::string_view &text) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv", kMeanings = "\\'\"\a\b\f\n\r\t\v";
  if (text.empty())
    return std::nullopt;
  char letter = text.front();
  text.remove_prefix(1);
  if (size_t at = kLetters.find(letter); at != std::string_view::npos)
    return kMeanings[at];
  size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits > text.size())
    return std::nullopt;
  std::optional<int32_t> code = parseDigits(text.substr(0, digits), 16);
  text.remove_prefix(digits);
  return code;
}

/// The bytes of a string or of bytes, as Python's `repr` writes them.
std::optional<std::string> parseLiteral(std::string_view text) {
  bool isBytes = text.starts_with('b');
  text.remove_prefix(isBytes);
  if (text.size() < 2 || (text.front() != '\'' && text.front() != '"') ||
      text.back() != text.front())
    return std::nullopt;
  text = text.substr(1, text.size() - 2);
  std::string bytes;
  for (size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
    bytes += text.substr(0, at);
    text.remove_prefix(at + 1);
    std::optional<int32_t> code = takeEscape(text);
    if (!code)
      return std::nullopt;
    bytes += isBytes ? std::string(1, static_cast<char>(*code)) : encodeUtf8(*code);
  }
  return bytes.append(text);
}

std::optional<std::pair<int32_t, std::string>> parseLine(std::string_view line) {
  size_t first = line.find(' '), last = line.rfind(' ');
  if (first == last)
    return std::nullopt;
  std::optional<int32_t> id = parseDigits(line.substr(0, first));
  std::optional<std::string> token = parseLiteral(line.substr(first + 1, last - first - 1));
  if (!id || !token || parseDigits(line.substr(last + 1)) != std::ssize(*token))
    return std::nullopt;
  return std::pair(*id, std::move(*token));
}

} // namespace

bool isLiteralFile(std::string_view text) { return parseLine(getFirstLine(text)).has_value(); }

void readLiteralFile(std::string_view text, Recipe &recipe) {
  recipe.method = Method::LongestMatch;
  readLines(text, [&](std::string_view line) {
    auto entry = parseLine(line);
    if (!entry)
      fail("this is not an id, a quoted token and its length in bytes. Download the file again");
    recipe.setToken(entry->first, std::move(entry->second));
  });
  if (recipe.tokens.front().empty()) // The id that is not listed ends a text.
    recipe.separator = 0;
}

} // namespace eve::runtime::tokenizer
