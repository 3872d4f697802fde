#include "runtime/tokenizer/Unicode.h"

#include "runtime/tokenizer/UnicodeTables.h"

#include <utf8proc.h>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

namespace eve::runtime::tokenizer {
namespace {

bool isAsciiByte(char byte) { return (byte & 0x80) == 0; }

template <typename Range>
const Range *findRange(std::span<const Range> ranges, int32_t code) {
  auto range = std::ranges::lower_bound(ranges, code, {}, &Range::last);
  return range != ranges.end() && range->first <= code ? &*range : nullptr;
}

int32_t findStandIn(int32_t code) {
  constexpr int32_t kControl = 1;
  if (code == kNoCharacter)
    return kControl;
  const auto *range = findRange<StandIn>(kStandIns, code);
  return range ? range->standIn : code;
}

int getCombiningClass(int32_t code) { return utf8proc_get_property(code)->combining_class; }

/// utf8proc's own way takes time in the square of their number.
void orderMarks(std::span<int32_t> marks) {
  std::multimap<int, int32_t> byClass;
  for (int32_t code : marks)
    byClass.emplace(getCombiningClass(code), code);
  std::ranges::transform(byClass, marks.begin(), [](const auto &mark) { return mark.second; });
}

/// Collects characters that may act on one another, and writes them in a normal form.
class Composer {
public:
  Composer(NormalForm form, std::string &out) : out(out) {
    bool composes = form == NormalForm::Nfc || form == NormalForm::Nfkc;
    bool isCompatible = form == NormalForm::Nfkc || form == NormalForm::Nfkd;
    options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | (isCompatible * UTF8PROC_COMPAT) |
                                             (composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
  }

  void add(int32_t code) {
    constexpr int kMostParts = 18;
    int32_t parts[kMostParts];
    auto count = utf8proc_decompose_char(code, parts, kMostParts, options, nullptr);
    codes.insert(codes.end(), parts, parts + count);
  }

  void flush() {
    for (auto mark = codes.begin(); mark != codes.end();) {
      mark = std::find_if(mark, codes.end(), getCombiningClass);
      auto end = std::find_if_not(mark, codes.end(), getCombiningClass);
      if (end - mark > 1)
        orderMarks({mark, end});
      mark = end;
    }
    codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options));
    for (int32_t code : codes)
      out += encodeUtf8(code);
    codes.clear();
  }

private:
  std::string &out;
  utf8proc_option_t options;
  std::vector<int32_t> codes;
};

} // namespace

Character readFirst(std::string_view text) {
  int32_t code = 0;
  auto bytes =
      utf8proc_iterate(reinterpret_cast<const uint8_t *>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{kNoCharacter, 1};
}

Character readLast(std::string_view text) {
  size_t bytes = 1;
  while (bytes < std::min<size_t>(4, text.size()) && continuesCharacter(text[text.size() - bytes]))
    ++bytes;
  Character last = readFirst(text.substr(text.size() - bytes));
  return last.bytes == bytes ? last : Character{kNoCharacter, 1};
}

std::string encodeUtf8(int32_t code) {
  uint8_t bytes[4];
  return {bytes, bytes + utf8proc_encode_char(code, bytes)};
}

bool isAscii(std::string_view text) {
  char bits = 0;
  for (char byte : text) // With no early exit, this becomes vector code.
    bits |= byte;
  return isAsciiByte(bits);
}

CharacterClass classify(int32_t code) {
  if ((code >= '\t' && code <= '\r') || code == 0x85)
    return CharacterClass::Space;
  std::string_view category = utf8proc_category_string(findStandIn(code));
  switch (category.front()) {
  case 'Z':
    return CharacterClass::Space;
  case 'L':
    return CharacterClass::Letter;
  case 'N':
    return CharacterClass::Digit;
  case 'M':
    return CharacterClass::Mark;
  case 'P':
    return CharacterClass::Punctuation;
  default:
    return CharacterClass::Other;
  }
}

std::string_view disguise(std::string_view text, std::string &storage) {
  if (isAscii(text))
    return text;
  storage = text;
  for (size_t at = 0; at < text.size();) {
    if (isAsciiByte(text[at])) {
      ++at;
      continue;
    }
    auto [code, bytes] = readFirst(text.substr(at));
    if (int32_t standIn = findStandIn(code); standIn != code)
      storage.replace(at, bytes, encodeUtf8(standIn));
    at += bytes;
  }
  return storage;
}

std::string normalizeUnicode(std::string_view text, NormalForm form) {
  std::string out;
  out.reserve(text.size());
  Composer composer(form, out);
  while (!text.empty()) {
    // Of a run of ASCII, only the last character can take a mark.
    size_t plain = std::ranges::find_if_not(text, isAsciiByte) - text.begin();
    auto [code, bytes] = plain > 1 ? Character{kNoCharacter, plain - 1} : readFirst(text);
    if (code == kNoCharacter || findRange<CodeRange>(kNeverNormalized, code)) {
      composer.flush();
      out += text.substr(0, bytes);
    } else {
      composer.add(code);
    }
    text.remove_prefix(bytes);
  }
  composer.flush();
  return out;
}

} // namespace eve::runtime::tokenizer
