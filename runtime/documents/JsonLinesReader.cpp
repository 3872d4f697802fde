#include "runtime/documents/JsonRecord.h"
#include "runtime/documents/Readers.h"
#include "runtime/documents/RecordSplitter.h"
#include "runtime/support/Error.h"

namespace eve::runtime {
namespace {

class JsonLinesReader final : public DocumentReader {
public:
  JsonLinesReader(const SourceFile &file, const DataKind &kind, ReadOptions options)
      : records(file, kind), options(std::move(options)) {}

  std::optional<Piece> next() override {
    while (std::optional<Piece> record = records.next()) {
      if (options.textField.empty())
        return record;
      try {
        record->text = readTextField(record->text, options.textField, scratch);
        if (!isBlank(record->text))
          return record;
      } catch (const Error &error) {
        reportBadRecord(options, getPlace(), error.what());
      }
    }
    return std::nullopt;
  }

  Cursor tell() const override { return records.tell(); }
  void seek(const Cursor &cursor) override { records.seek(cursor); }
  Cursor locate(double share, bool) override { return records.locate(share); }
  double getShareRead() const override { return records.getShareRead(); }
  std::string getPlace() const override { return records.getPlace(); }

private:
  RecordSplitter records;
  ReadOptions options;
  std::string scratch;
};

} // namespace

std::unique_ptr<DocumentReader> openJsonLines(const SourceFile &file, const DataKind &kind,
                                              const ReadOptions &options) {
  return std::make_unique<JsonLinesReader>(file, kind, options);
}

} // namespace eve::runtime
