#include "runtime/documents/Decoder.h"

#include "runtime/support/Error.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

namespace eve::runtime {
namespace {

[[noreturn]] void failDamaged(std::string_view format, std::string_view reason) {
  fail("its {} data is damaged ({}). Download or write it again", format, reason);
}

class GzipDecoder final : public Decoder {
public:
  GzipDecoder() {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream, MAX_WBITS + kWithGzipHeader) != Z_OK)
      throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream); }

  size_t decode(std::string_view &input, std::span<char> output) override {
    if (isBetweenMembers) { // Zeros may pad a member, as gzip itself allows.
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty())
        return 0;
      inflateReset(&stream);
    }
    stream.next_in = reinterpret_cast<const Bytef *>(input.data());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef *>(output.data());
    stream.avail_out = output.size();
    int status = inflate(&stream, Z_NO_FLUSH);
    isBetweenMembers = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      failDamaged("gzip", stream.msg ? stream.msg : zError(status));
    input.remove_prefix(input.size() - stream.avail_in);
    return output.size() - stream.avail_out;
  }

  bool isWhole() const override { return isBetweenMembers; }

private:
  z_stream stream{};
  bool isBetweenMembers = false;
};

class ZstdDecoder final : public Decoder {
public:
  ZstdDecoder() : context(ZSTD_createDCtx()) {
    if (!context)
      throw std::bad_alloc();
    // By default it refuses the windows of `zstd --long=31`.
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context); }

  size_t decode(std::string_view &input, std::span<char> output) override {
    if (isBetweenFrames && input.empty())
      return 0;
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    size_t status = ZSTD_decompressStream(context, &out, &in);
    isBetweenFrames = status == 0;
    if (ZSTD_isError(status))
      failDamaged("zstd", ZSTD_getErrorName(status));
    input.remove_prefix(in.pos);
    return out.pos;
  }

  bool isWhole() const override { return isBetweenFrames; }

private:
  ZSTD_DCtx *context;
  bool isBetweenFrames = false;
};

} // namespace

std::unique_ptr<Decoder> Decoder::create(Compression compression) {
  if (compression == Compression::Gzip)
    return std::make_unique<GzipDecoder>();
  return std::make_unique<ZstdDecoder>();
}

} // namespace eve::runtime
