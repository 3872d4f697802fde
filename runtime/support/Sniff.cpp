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
      {"PK\x03\x04", FileKind::Zip},
      {"PAR1\x15", FileKind::Parquet},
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
  if (head.starts_with("BZh") && head.find("1AY&SY") == 4)
    return FileKind::Bzip2;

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
  case FileKind::Zip:
    return "is a zip archive or an office document. Pass the plain text that it holds";
  case FileKind::Parquet:
    return "is a Parquet file, which this version cannot read. Write its text to a plain file";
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
