#include "runtime/data/TokenFile.h"

#include "runtime/support/Error.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace eve::runtime {
namespace {

constexpr int64_t kShardHeaderBytes = 1024;
constexpr int32_t kShard16 = 20240520;
constexpr int32_t kShard32 = 20240801;
constexpr int32_t kEvaluationShard = 20240522;

std::string getExtension(const Path &path) { return toLowerCase(path.extension().string()); }

std::optional<TokenFile> inspectShard(const Path &path, std::string_view head, int64_t size) {
  std::array<int32_t, 3> words{};
  std::memcpy(words.data(), head.data(), std::min(head.size(), sizeof(words)));
  auto [magic, version, tokens] = words;
  if (magic == kEvaluationShard)
    fail("{} is one of llm.c's evaluation files, which hold questions. Pass a shard of tokens",
         path.string());
  if (magic != kShard16 && magic != kShard32)
    return std::nullopt;
  if (size < kShardHeaderBytes)
    fail("{} is an llm.c shard that ends within its header. Copy or write it again", path.string());
  int knownVersion = magic == kShard16 ? 1 : 7;
  if (version != knownVersion)
    fail("{} is an llm.c shard of version {}, and only version {} is known. Write its tokens to a "
         "plain .bin file of uint16",
         path.string(), version, knownVersion);
  TokenFile shard{path, kShardHeaderBytes, magic == kShard16 ? 2 : 4, tokens};
  int64_t expected = shard.headerBytes + shard.tokens * shard.tokenBytes;
  if (size != expected)
    fail("{}: its header counts {}, which make {} bytes, but the file has {}. Copy or write it "
         "again",
         path.string(), formatCount(tokens, "token"), formatCount(expected), formatCount(size));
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

TokenFile inspectRawTokens(const Path &path, std::string_view head, int64_t size,
                           Console &console) {
  constexpr size_t kEnoughToJudge = 256;
  if (size % 2 != 0)
    fail("{} has an odd number of bytes ({}), but a .bin file holds uint16 tokens. If it is text, "
         "give it another extension; if it was cut short, write it again",
         path.string(), formatCount(size));
  if (head.size() >= kEnoughToJudge && std::ranges::all_of(head, isPrintable))
    console.warn(fmt::format("{} looks like text, but a .bin file is read as uint16 tokens. If it "
                             "is text, give it another extension",
                             path.string()));
  if (head.size() >= kEnoughToJudge && looksLikeWideIntegers(head))
    console.warn(fmt::format("{} looks like 32-bit or 64-bit integers, but a .bin file is read as "
                             "uint16 tokens. Write it with ids.astype('uint16').tofile(...)",
                             path.string()));
  return {path, 0, 2, size / 2};
}

/// Whether the first line is a whole JSON object, or the start of a long one.
bool looksLikeJsonLines(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  std::string line(head.substr(0, head.find_first_of("\r\n")));
  bool isCut = line.size() == head.size();
  std::erase(line, ' ');
  return line.starts_with("{\"") && (isCut || line.ends_with('}'));
}

TokenFile inspectText(const Path &path, std::string_view head, int64_t size, Console &console) {
  if (std::string_view problem = explainForeign(sniff(head)); !problem.empty())
    fail("{} {}", path.string(), problem);
  // Zeros may separate documents, but no text has this many.
  if (std::ranges::count(head, '\0') * 4 > std::ssize(head))
    fail("{} is not UTF-8 text. If it holds uint16 tokens, give it the extension .bin; if it is "
         "UTF-16, convert it with iconv",
         path.string());
  int64_t mark = head.starts_with(kByteOrderMark) ? std::ssize(kByteOrderMark) : 0;
  if (getExtension(path) == ".jsonl" || looksLikeJsonLines(head.substr(mark)))
    fail("{} holds JSON lines, which only a model with `rows` reads. Write their text to a plain "
         "file, "
         "as `jq -r .text` does",
         path.string());
  if (head.find('\r') != std::string_view::npos)
    console.warn(fmt::format("{} has CR or CRLF line endings, and each CR counts as a token. To "
                             "drop them, convert it with dos2unix or mac2unix",
                             path.string()));
  return {path, mark, 1, size - mark};
}

} // namespace

TokenFile inspectTokenFile(const Path &path, Console &console) {
  File file = File::openToRead(path);
  int64_t size = file.getSize();
  std::string head = file.readText(0, kHeadBytes);
  if (std::optional<TokenFile> shard = inspectShard(path, head, size))
    return *shard;

  std::string extension = getExtension(path);
  FileKind kind = sniff(head);
  if (kind != FileKind::WebPage || !extension.starts_with(".htm"))
    refusePlaceholder(path, kind);
  if (extension != ".bin")
    return inspectText(path, head, size, console);
  if (kind == FileKind::Numpy)
    fail("{} {}", path.string(), explainForeign(kind));
  return inspectRawTokens(path, head, size, console);
}

} // namespace eve::runtime
