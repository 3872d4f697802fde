#include "runtime/data/TokenFile.h"

#include "runtime/support/Error.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

namespace eve::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "files are little-endian");

constexpr int64_t kShardHeaderBytes = 1024;

int getShardVersion(int32_t magic) { return magic == kShardOfUint16 ? 1 : 7; }

std::optional<TokenFile> inspectShard(const SourceFile &file, std::string_view head) {
  std::array<int32_t, 3> words{};
  std::memcpy(words.data(), head.data(), std::min(head.size(), sizeof(words)));
  auto [magic, version, tokens] = words;
  if (magic == kShardOfQuestions)
    fail("{} is one of llm.c's evaluation files, which hold questions. Pass a shard of tokens",
         file.name);
  if (magic != kShardOfUint16 && magic != kShardOfUint32)
    return std::nullopt;
  if (file.bytes < kShardHeaderBytes)
    fail("{} is an llm.c shard that ends within its header. Copy or write it again", file.name);
  int knownVersion = getShardVersion(magic);
  if (version != knownVersion)
    fail("{} is an llm.c shard of version {}, and only version {} is known. Write its tokens to a "
         "plain .bin file of uint16",
         file.name, version, knownVersion);
  TokenFile shard{file, kShardHeaderBytes, magic == kShardOfUint16 ? 2 : 4, tokens};
  int64_t expected = shard.headerBytes + shard.tokens * shard.tokenBytes;
  if (file.bytes != expected)
    fail("{}: its header counts {}, which make {} bytes, but the file has {}. Copy or write it "
         "again",
         file.name, formatCount(tokens, "token"), formatCount(expected), formatCount(file.bytes));
  return shard;
}

bool isPrintable(unsigned char byte) {
  return (byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\r' || byte == '\t';
}

/// Read as uint16, such a file has small ids and a zero after each.
bool looksLikeWideIntegers(std::string_view head) {
  for (size_t high = 2; high + 1 < head.size(); high += 4)
    if (head[high] != 0 || head[high + 1] != 0)
      return false;
  return head.find_first_not_of('\0') != std::string_view::npos;
}

TokenFile inspectRawTokens(const SourceFile &file, std::string_view head, int64_t tokenBytes) {
  constexpr size_t kEnoughToJudge = 256;
  if (file.bytes % 2 != 0)
    fail("{} has an odd number of bytes ({}), but a .bin file holds uint{} tokens. If it is text, "
         "give it another extension; if it was cut short, write it again",
         file.name, formatCount(file.bytes), 8 * tokenBytes);
  if (file.bytes % tokenBytes != 0)
    fail("{} has {} bytes, which are no whole number of uint32 tokens. If it holds uint16, leave "
         "out --token-type; if it was cut short, write it again",
         file.name, formatCount(file.bytes));
  TokenFile raw{file, 0, tokenBytes, file.bytes / tokenBytes};
  if (head.size() >= kEnoughToJudge && std::ranges::all_of(head, isPrintable))
    raw.warnings.push_back(fmt::format("{} looks like text, but a .bin file is read as uint{} "
                                       "tokens. If it is text, give it another extension",
                                       file.name, 8 * tokenBytes));
  if (head.size() >= kEnoughToJudge && tokenBytes == 2 && looksLikeWideIntegers(head))
    raw.warnings.push_back(
        fmt::format("{} looks like 32-bit or 64-bit integers, but a .bin file is read as uint16 "
                    "tokens. Pass --token-type uint32, or write it with "
                    "ids.astype('uint16').tofile(...)",
                    file.name));
  return raw;
}

template <typename Id>
void widen(const std::byte *bytes, std::span<int32_t> tokens) {
  for (int32_t &token : tokens) {
    Id id;
    std::memcpy(&id, bytes, sizeof(id));
    token = static_cast<int32_t>(id);
    bytes += sizeof(id);
  }
}

} // namespace

void TokenFile::read(Blob &blob, int64_t index, int64_t vocabSize, std::span<int32_t> ids) const {
  std::vector<std::byte> bytes(ids.size() * tokenBytes);
  blob.read(headerBytes + index * tokenBytes, bytes);
  if (tokenBytes == 1)
    widen<uint8_t>(bytes.data(), ids);
  else if (tokenBytes == 2)
    widen<uint16_t>(bytes.data(), ids);
  else
    widen<uint32_t>(bytes.data(), ids);

  auto bad = std::ranges::find_if(ids, [&](uint32_t id) { return id >= vocabSize; });
  if (bad == ids.end())
    return;
  index += bad - ids.begin();
  fail("{}: the token at offset {} (byte {}) has id {}, but the model's vocabulary has only {} "
       "ids. Compile the model with a larger vocabulary, or check that the file holds "
       "little-endian uint{} tokens",
       source.name, index, headerBytes + index * tokenBytes, static_cast<uint32_t>(*bad), vocabSize,
       8 * tokenBytes);
}

TokenFile inspectTokenFile(const SourceFile &file, int64_t rawTokenBytes) {
  std::string head(std::min(file.bytes, kHeadBytes), '\0');
  file.open()->read(0, std::as_writable_bytes(std::span(head)));
  if (std::optional<TokenFile> shard = inspectShard(file, head))
    return *shard;
  return inspectRawTokens(file, head, rawTokenBytes);
}

std::string formatShardHeader(int64_t tokenBytes, int32_t tokens) {
  int32_t magic = tokenBytes == 2 ? kShardOfUint16 : kShardOfUint32;
  std::array words{magic, getShardVersion(magic), tokens};
  std::string header(kShardHeaderBytes, '\0');
  std::memcpy(header.data(), words.data(), sizeof(words));
  return header;
}

} // namespace eve::runtime
