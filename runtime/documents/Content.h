#pragma once

#include "runtime/documents/Decoder.h"

namespace eve::runtime {

/// A window that moves over the bytes of a file, decompressed if need be. Offsets count from after
/// its byte-order mark.
class Content {
public:
  Content(const SourceFile &file, const DataKind &kind);

  /// The bytes that have been read from the cursor on. Valid until more are.
  std::string_view getWindow() const { return {buffer.data() + start, end - start}; }
  /// Lengthens the window. False at the end of the file.
  bool extend();
  /// The first `bytes` of the window, which it lengthens to hold them. Fewer at the end.
  std::string_view peek(size_t bytes);
  /// Moves the cursor within the window.
  void advance(size_t bytes) { start += bytes; }

  int64_t tell() const { return produced - static_cast<int64_t>(end - start); }
  /// Goes no further than the end, unless `offset` is DocumentReader::kEnd.
  void seek(int64_t offset);
  double getShareRead() const;

private:
  void restartAt(int64_t offset);
  void moveTo(int64_t offset);
  size_t readRaw(std::span<char> room);
  size_t readDecoded(std::span<char> room);

  std::string name;
  int64_t fileBytes, markBytes;
  Compression compression;
  std::unique_ptr<Blob> blob;
  /// The next byte of the file, and how many to ask for.
  int64_t fileOffset = 0, readBytes = 0;

  std::unique_ptr<Decoder> decoder;
  std::string compressed;
  /// The part of `compressed` that the decoder has yet to see.
  std::string_view undecoded;

  std::string buffer;
  size_t start = 0, end = 0;
  /// The offset of the window's end.
  int64_t produced = 0;
};

} // namespace eve::runtime
