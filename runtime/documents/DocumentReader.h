// Reads the documents of one file, whatever its format and compression.
#pragma once

#include "runtime/support/Blob.h"

#include <optional>

namespace eve::runtime {

enum class DataFormat : uint8_t { Tokens, Text, JsonLines, Parquet };
enum class Compression : uint8_t { None, Gzip, Zstd };

struct DataKind {
  DataFormat format = DataFormat::Text;
  Compression compression = Compression::None;
};

/// Goes by the content, except that a .bin is tokens. Refuses what is no data, saying what it is.
DataKind identifyData(const SourceFile &file);

struct ReadOptions {
  /// The field or column that holds a document. If empty, the reader gives whole records, as JSON.
  std::string textField = "text";
};

/// A file is read in a bounded amount of memory. A text file is one document, which comes in
/// pieces.
class DocumentReader {
public:
  struct Piece {
    /// Valid until the next call.
    std::string_view text;
    bool endsDocument = true;
  };

  /// Where a piece starts. Checkpoints hold these.
  struct Cursor {
    /// A byte of the decompressed text, or a row of a table.
    int64_t offset = 0;
    /// The lines before it, for messages.
    int64_t lines = 0;
  };

  virtual ~DocumentReader() = default;

  /// Empty at the end. Passes over blank and null documents. An error names the file and the line.
  virtual std::optional<Piece> next() = 0;
  /// Of the next piece.
  virtual Cursor tell() const = 0;
  /// In text, any offset will do. A compressed file is decompressed from its start.
  virtual void seek(const Cursor &cursor) = 0;
  /// About how much of the file lies before the cursor, from 0 to 1.
  virtual double getShareRead() const = 0;
};

/// `kind` is not of tokens.
std::unique_ptr<DocumentReader> openDocuments(const SourceFile &file, DataKind kind,
                                              const ReadOptions &options);

} // namespace eve::runtime
