#include "runtime/support/Sniff.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace eve::runtime {

using namespace std::string_view_literals;

FileKind sniff(std::string_view head) {
  static constexpr std::pair<std::string_view, FileKind> kMagics[] = {
      {"\x1f\x8b\x08", FileKind::Gzip},
      {"\x28\xb5\x2f\xfd", FileKind::Zstd},
      {"\3757zXZ", FileKind::Xz},
      {"\x04\x22\x4d\x18", FileKind::Lz4},
      {"PK\x03\x04", FileKind::Zip},
      {"7z\xbc\xaf\x27\x1c", FileKind::SevenZip},
      {"PAR1\x15", FileKind::Parquet},
      {"ARROW1\0\0"sv, FileKind::ArrowTable},
      {"\xff\xff\xff\xff", FileKind::ArrowTable},
      {"\x93NUMPY", FileKind::Numpy},
      {"%PDF-", FileKind::Pdf},
      {"GGUF\x03", FileKind::Gguf},
      {"\x80\x02\x8a\x0a", FileKind::Pickle},
      {"\xff\xfe\0\0"sv, FileKind::Utf32},
      {"\0\0\xfe\xff"sv, FileKind::Utf32},
      {"\xff\xfe", FileKind::Utf16},
      {"\xfe\xff", FileKind::Utf16},
      {"version https://git-lfs", FileKind::LfsPointer},
  };
  for (const auto &[magic, kind] : kMagics)
    if (head.starts_with(magic))
      return kind;
  int32_t word = 0;
  head.copy(reinterpret_cast<char *>(&word), sizeof(word));
  if (word == kShardOfUint16 || word == kShardOfUint32 || word == kShardOfQuestions)
    return FileKind::TokenShard;
  if (head.starts_with("BZh") && head.find("1AY&SY") == 4)
    return FileKind::Bzip2;
  if (head.find("\x2a\x4d\x18") == 1 && (head.front() & 0xf0) == 0x50) // A skippable frame.
    return FileKind::Zstd;
  if (constexpr size_t kTarMagicAt = 256; head.find("\0ustar"sv, kTarMagicAt) == kTarMagicAt)
    return FileKind::Tar;

  if (head.starts_with(kByteOrderMark))
    head.remove_prefix(kByteOrderMark.size());
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  std::string opening = toLowerCase(head.substr(0, 16));
  if (opening.starts_with("<!doctype html") || opening.starts_with("<html"))
    return FileKind::WebPage;
  return FileKind::Unknown;
}

std::string_view explainForeign(FileKind kind) {
  switch (kind) {
  case FileKind::Gzip:
    return "is compressed. Unpack it with gunzip";
  case FileKind::Zstd:
    return "is compressed. Unpack it with unzstd";
  case FileKind::Xz:
    return "is compressed. Unpack it with unxz";
  case FileKind::Bzip2:
    return "is compressed. Unpack it with bunzip2";
  case FileKind::Lz4:
    return "is compressed. Unpack it with unlz4";
  case FileKind::SevenZip:
    return "is a 7z archive. Unpack it, and pass the folder";
  case FileKind::Tar:
    return "is a tar archive. Unpack it with tar -xf, and pass the folder";
  case FileKind::ArrowTable:
    return "is an Arrow table, as save_to_disk writes. Write it as Parquet, as to_parquet does";
  case FileKind::Zip:
    return "is a zip archive or an office document. Pass the plain text that it holds";
  case FileKind::Pdf:
    return "is a PDF file. Extract its text, as pdftotext does";
  case FileKind::Numpy:
    return "is a NumPy file. Write its tokens with ids.astype('uint16').tofile('tokens.bin')";
  case FileKind::Gguf:
  case FileKind::Pickle:
    return "holds a model, not data. Pass text, or a .bin file of uint16 tokens";
  case FileKind::Utf16:
    return "is UTF-16 text. Convert it with iconv -f UTF-16 -t UTF-8";
  case FileKind::Utf32:
    return "is UTF-32 text. Convert it with iconv -f UTF-32 -t UTF-8";
  default:
    return "";
  }
}

void refusePlaceholder(const Path &path, FileKind kind) {
  if (kind == FileKind::LfsPointer)
    fail("{} is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`",
         path.string());
  if (kind == FileKind::WebPage)
    fail("{} is an HTML page, as a failed download leaves. Download the raw file again",
         path.string());
}

} // namespace eve::runtime
