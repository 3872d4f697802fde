#include "runtime/tokenizer/WordEncoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

namespace eve::runtime::tokenizer {
namespace {

constexpr int32_t kNever = INT32_MAX;
/// Up to so many ids, searching them all for each merge is faster than a heap.
constexpr size_t kFewIds = 32;

std::string spellByte(int byte) { return fmt::format("<0x{:02X}>", byte); }

} // namespace

WordEncoder::WordEncoder(const Recipe &recipe)
    : recipe(recipe), index(recipe.tokens), merges(recipe.merges.size()) {
  for (int32_t rank = 0; const Merge &merge : recipe.merges)
    merges.at(merge.left, merge.right) = {rank++, merge.result};
  for (int byte = 0; byte < kByteIds; ++byte)
    if (recipe.method != Method::CharacterPairs)
      byteIds[byte] = index.find(std::string(1, static_cast<char>(byte)));
    else
      byteIds[byte] = recipe.fallsBackToBytes ? index.find(spellByte(byte)) : kNoId;
  hasAllBytes = std::ranges::count(byteIds, kNoId) == 0;
  findJoinableBytes();
}

void WordEncoder::findJoinableBytes() {
  // Such a token is not spelt as the text that it matches.
  auto isStandIn = [&](int32_t id) { return id == recipe.unknown || findFallback(id); };
  bool mergesStandIns = std::ranges::any_of(recipe.merges, [&](const Merge &merge) {
    return isStandIn(merge.left) || isStandIn(merge.right);
  });
  if (recipe.takesWholeWords || mergesStandIns)
    joinable.fill(std::bitset<kByteIds>().set());
  for (const std::string &token : recipe.tokens)
    for (size_t at = 1; at < token.size(); ++at)
      joinable[static_cast<uint8_t>(token[at - 1])].set(static_cast<uint8_t>(token[at]));
}

std::optional<char> WordEncoder::findFallback(int32_t id) const {
  if (!recipe.fallsBackToBytes || !recipe.tokens[id].starts_with("<0x"))
    return std::nullopt;
  auto found = std::ranges::find(byteIds, id);
  return found == byteIds.end() ? std::nullopt : std::optional<char>(found - byteIds.begin());
}

bool WordEncoder::isKnown(std::string_view character) const {
  if (recipe.method == Method::CharacterPairs)
    return index.find(character) != kNoId;
  return std::ranges::none_of(character, [&](uint8_t byte) { return byteIds[byte] == kNoId; });
}

size_t WordEncoder::findSeam(std::string_view word) const {
  for (size_t at = 1; at < word.size(); ++at) {
    if (joinable[static_cast<uint8_t>(word[at - 1])][static_cast<uint8_t>(word[at])] ||
        continuesCharacter(word[at]))
      continue;
    if (hasAllBytes)
      return at;
    // What the vocabulary lacks may be dropped, and then its neighbours meet.
    size_t before = readLast(word.substr(0, at)).bytes, after = readFirst(word.substr(at)).bytes;
    if (isKnown(word.substr(at - before, before)) && isKnown(word.substr(at, after)))
      return at;
  }
  return word.size();
}

void WordEncoder::encode(std::string_view word, std::vector<int32_t> &ids) const {
  if (recipe.method == Method::LongestMatch)
    return matchLongest(word, ids);
  if (int32_t id = recipe.takesWholeWords ? index.find(word) : kNoId; id != kNoId)
    return ids.push_back(id);
  size_t start = ids.size();
  spell(word, ids);
  std::span<int32_t> added = std::span(ids).subspan(start);
  ids.resize(start + (added.size() <= kFewIds ? mergeFew(added) : mergeMany(added)));
}

void WordEncoder::matchLongest(std::string_view word, std::vector<int32_t> &ids) const {
  while (!word.empty()) {
    int32_t id = index.findLongest(word);
    if (id != kNoId)
      ids.push_back(id);
    word.remove_prefix(id == kNoId ? 1 : recipe.tokens[id].size());
  }
}

bool WordEncoder::spellInBytes(std::string_view character, std::vector<int32_t> &ids) const {
  if (std::ranges::any_of(character, [&](uint8_t byte) { return byteIds[byte] == kNoId; }))
    return false;
  for (uint8_t byte : character)
    ids.push_back(byteIds[byte]);
  return true;
}

void WordEncoder::spell(std::string_view word, std::vector<int32_t> &ids) const {
  bool isOfBytes = recipe.method == Method::BytePairs;
  // As in `tokenizers`, it waits for the next known character, even past one that falls back.
  bool owesUnknown = false;
  while (!word.empty()) {
    std::string_view character = word.substr(0, isOfBytes ? 1 : readFirst(word).bytes);
    word.remove_prefix(character.size());
    int32_t id = isOfBytes ? byteIds[static_cast<uint8_t>(character[0])] : index.find(character);
    if (id == kNoId && (spellInBytes(character, ids) || recipe.unknown == kNoId))
      continue;
    if (owesUnknown && (id != kNoId || !recipe.fusesUnknown))
      ids.push_back(recipe.unknown);
    owesUnknown = id == kNoId;
    if (id != kNoId)
      ids.push_back(id);
  }
  if (owesUnknown)
    ids.push_back(recipe.unknown);
}

WordEncoder::Outcome WordEncoder::findMerge(int32_t left, int32_t right) const {
  const Outcome *outcome = merges.find(left, right);
  return outcome ? *outcome : Outcome{kNever, kNoId};
}

size_t WordEncoder::mergeFew(std::span<int32_t> ids) const {
  // Of each id with the next.
  std::array<Outcome, kFewIds> outcomes;
  size_t count = ids.size();
  for (size_t at = 0; at + 1 < count; ++at)
    outcomes[at] = findMerge(ids[at], ids[at + 1]);
  while (count > 1) {
    size_t best = std::ranges::min_element(outcomes.begin(), outcomes.begin() + count - 1, {},
                                           &Outcome::rank) -
                  outcomes.begin();
    if (outcomes[best].rank == kNever)
      break;
    ids[best] = outcomes[best].id;
    --count;
    for (size_t at = best + 1; at < count; ++at)
      ids[at] = ids[at + 1];
    for (size_t at = best + 1; at + 1 < count; ++at)
      outcomes[at] = outcomes[at + 1];
    if (best > 0)
      outcomes[best - 1] = findMerge(ids[best - 1], ids[best]);
    if (best + 1 < count)
      outcomes[best] = findMerge(ids[best], ids[best + 1]);
  }
  return count;
}

size_t WordEncoder::mergeMany(std::span<int32_t> ids) const {
  // A merge leaves `kNoId` in its second place, and the links pass over those.
  int64_t count = std::ssize(ids);
  std::vector<int64_t> previous(count), next(count);
  using Offer = std::pair<int32_t, int64_t>; // A rank, and the first of the two places.
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  auto findMergeAt = [&](int64_t at) {
    bool isPair = at >= 0 && ids[at] != kNoId && next[at] < count;
    return isPair ? findMerge(ids[at], ids[next[at]]) : Outcome{kNever, kNoId};
  };
  auto offer = [&](int64_t at) {
    if (int32_t rank = findMergeAt(at).rank; rank != kNever)
      offers.emplace(rank, at);
  };
  for (int64_t at = 0; at < count; ++at) {
    previous[at] = at - 1;
    next[at] = at + 1;
    offer(at);
  }
  while (!offers.empty()) {
    auto [rank, at] = offers.top();
    offers.pop();
    Outcome outcome = findMergeAt(at);
    if (outcome.rank != rank)
      continue;
    ids[at] = outcome.id;
    ids[next[at]] = kNoId;
    next[at] = next[next[at]];
    if (next[at] < count)
      previous[next[at]] = at;
    offer(previous[at]);
    offer(at);
  }
  return std::remove(ids.begin(), ids.end(), kNoId) - ids.begin();
}

} // namespace eve::runtime::tokenizer
