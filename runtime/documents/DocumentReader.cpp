#include "runtime/documents/DocumentReader.h"

#include "runtime/documents/Readers.h"
#include "runtime/support/Error.h"
#include "runtime/support/Utf8.h"

namespace eve::runtime {

void checkUtf8(std::string_view text) {
  if (size_t valid = countValidUtf8(text); valid < text.size())
    fail("the text is not UTF-8: its byte {} is {:#04x}. Write the file in UTF-8, or convert it "
         "with iconv",
         valid + 1, static_cast<unsigned char>(text[valid]));
}

void reportBadRecord(const ReadOptions &options, std::string_view place, std::string_view problem) {
  if (!options.onBadRecord)
    fail("{}: {}", place, problem);
  options.onBadRecord(fmt::format("{}: {}", place, problem));
}

std::unique_ptr<DocumentReader> openDocuments(const SourceFile &file, const DataKind &kind,
                                              const ReadOptions &options) {
  if (kind.format == DataFormat::Parquet)
    return openParquet(file, options);
  if (kind.format == DataFormat::JsonLines || options.textField.empty())
    return openJsonLines(file, kind, options);
  return openText(file, kind);
}

} // namespace eve::runtime
