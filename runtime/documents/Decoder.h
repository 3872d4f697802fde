#pragma once

#include "runtime/documents/DocumentReader.h"

namespace eve::runtime {

/// Decompresses gzip members or zstd frames, any number of them one after another.
class Decoder {
public:
  static std::unique_ptr<Decoder> create(Compression compression);

  Decoder() = default;
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  virtual ~Decoder() = default;

  /// Drops what it has used from `input`, and returns how much of `output` it has filled.
  virtual size_t decode(std::string_view &input, std::span<char> output) = 0;
  /// Whether the stream may end here.
  virtual bool isWhole() const = 0;
};

} // namespace eve::runtime
