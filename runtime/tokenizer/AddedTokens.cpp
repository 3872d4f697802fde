#include "runtime/tokenizer/AddedTokens.h"

#include "runtime/tokenizer/Pattern.h"
#include "runtime/tokenizer/Unicode.h"

namespace eve::runtime::tokenizer {
namespace {

std::vector<std::string> getTexts(std::span<const AddedToken> tokens) {
  std::vector<std::string> texts;
  for (const AddedToken &token : tokens)
    texts.push_back(token.text);
  return texts;
}

bool isInWord(Character character) {
  static const Pattern kWord(R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])");
  std::string storage;
  return character.code != kNoCharacter &&
         kWord.find(disguise(encodeUtf8(character.code), storage), 0);
}

bool standsAlone(std::string_view before, std::string_view after) {
  return (before.empty() || !isInWord(readLast(before))) &&
         (after.empty() || !isInWord(readFirst(after)));
}

bool isSpace(Character character) { return classify(character.code) == CharacterClass::Space; }

} // namespace

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> given)
    : tokens(std::move(given)), texts(getTexts(tokens)), index(texts) {
  for (const std::string &text : texts)
    if (!text.empty())
      firstBytes.set(static_cast<uint8_t>(text.front()));
}

std::optional<AddedTokenFinder::Found> AddedTokenFinder::find(std::string_view text,
                                                              size_t from) const {
  if (tokens.empty())
    return std::nullopt;
  for (size_t start = from; start < text.size(); ++start) {
    if (!firstBytes[static_cast<uint8_t>(text[start])])
      continue;
    int32_t place = index.findLongest(text.substr(start));
    if (place == kNoId)
      continue;
    const AddedToken &token = tokens[place];
    size_t end = start + token.text.size();
    if (token.isWholeWord && !standsAlone(text.substr(0, start), text.substr(end))) {
      start = end - 1;
      continue;
    }
    Found found{token.id, start, end, end};
    while (token.stripsLeft && found.start > from && isSpace(readLast(text.substr(0, found.start))))
      found.start -= readLast(text.substr(0, found.start)).bytes;
    while (token.stripsRight && found.end < text.size() &&
           isSpace(readFirst(text.substr(found.end))))
      found.end += readFirst(text.substr(found.end)).bytes;
    return found;
  }
  return std::nullopt;
}

} // namespace eve::runtime::tokenizer
