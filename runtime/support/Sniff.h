// Tells what a file is from its first bytes.
#pragma once

#include "runtime/support/File.h"

namespace eve::runtime {

enum class FileKind : uint8_t {
  Unknown,
  Gzip,
  Zstd,
  Xz,
  Bzip2,
  Lz4,
  Zip,
  SevenZip,
  Tar,
  Parquet,
  ArrowTable,
  TokenShard,
  Numpy,
  Pdf,
  Gguf,
  Pickle,
  Utf16,
  Utf32,
  LfsPointer,
  WebPage,
};

/// Enough for `sniff`.
inline constexpr int64_t kHeadBytes = 4096;

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// The first int32 of llm.c's files, all of which `sniff` calls a TokenShard.
inline constexpr int32_t kShardOfUint16 = 20240520;
inline constexpr int32_t kShardOfUint32 = 20240801;
inline constexpr int32_t kShardOfQuestions = 20240522;

FileKind sniff(std::string_view head);

/// What a file of this kind is, and how to get data out of it. Empty if it may be text.
std::string_view explainForeign(FileKind kind);

/// Refuses what a failed download leaves in a file's place: a Git LFS pointer or a web page.
void refusePlaceholder(const Path &path, FileKind kind);

} // namespace eve::runtime
