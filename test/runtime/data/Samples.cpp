#include "test/runtime/data/Samples.h"

#include <zlib.h>
#include <zstd.h>

#include <charconv>

namespace eve::test {

void NumberTokenizer::append(std::string_view text, bool, std::vector<int32_t> &ids) const {
  for (const char *next = text.data(), *end = next + text.size(); next < end; ++tokensMade)
    next = std::from_chars(next, end, ids.emplace_back()).ptr + 1;
}

std::string Writer::text(int tokens) {
  if (!expected.empty())
    expected.push_back(0);
  std::string text;
  for (; tokens > 0; --tokens) {
    expected.push_back(++last);
    text += std::to_string(last) + ' ';
  }
  return text;
}

std::string Writer::records(int documents, const std::vector<int> &lengths) {
  std::string lines;
  for (int index = 0; index < documents; ++index) {
    lines += R"({"text": ")" + text(lengths[index % lengths.size()]) + "\"}\n";
    if (index % 7 == 0)
      lines += "\n{\"text\": \" \"}\n";
  }
  return lines;
}

std::string gzip(std::string_view text, int level) {
  constexpr int kWithGzipHeader = 16 + MAX_WBITS;
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(text.data()));
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef *>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

} // namespace eve::test
