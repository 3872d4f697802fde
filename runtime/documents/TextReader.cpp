#include "runtime/documents/Content.h"
#include "runtime/documents/Readers.h"

namespace eve::runtime {
namespace {

/// Pieces end at multiples of this, so they are the same wherever reading began.
constexpr int64_t kPieceBytes = 64 << 10;

class TextReader final : public DocumentReader {
public:
  TextReader(const SourceFile &file, const DataKind &kind) : name(file.name), content(file, kind) {}

  std::optional<Piece> next() override {
    int64_t offset = content.tell();
    size_t bytes = kPieceBytes - offset % kPieceBytes;
    std::string_view ahead = content.peek(bytes + 1);
    Piece piece{ahead.substr(0, bytes), ahead.size() <= bytes, offset};
    content.advance(piece.text.size());
    if (piece.text.empty() || (offset == 0 && piece.endsDocument && isBlank(piece.text)))
      return std::nullopt;
    return piece;
  }

  Cursor tell() const override { return {content.tell(), 0}; }
  void seek(const Cursor &cursor) override { content.seek(cursor.offset); }
  Cursor locate(double, bool) override { return {kEnd}; }
  double getShareRead() const override { return content.getShareRead(); }
  std::string getPlace() const override { return name; }

private:
  std::string name;
  Content content;
};

} // namespace

std::unique_ptr<DocumentReader> openText(const SourceFile &file, const DataKind &kind) {
  return std::make_unique<TextReader>(file, kind);
}

} // namespace eve::runtime
