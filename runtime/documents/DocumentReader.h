// Reads the documents of one file, whatever its format and compression.
#pragma once

#include "runtime/support/Blob.h"

#include <limits>
#include <optional>
#include <vector>

namespace eve::runtime {

/// One JSON array of records counts as JSON lines.
enum class DataFormat : uint8_t { Tokens, Text, JsonLines, Parquet };
enum class Compression : uint8_t { None, Gzip, Zstd };

struct DataKind {
  DataFormat format = DataFormat::Text;
  Compression compression = Compression::None;
  /// Of the byte-order mark with which it starts, which is no part of a text.
  int64_t markBytes = 0;
  /// Signs that the file is not what its user thinks.
  std::vector<std::string> warnings;
};

/// Goes by the content, except that a .bin is tokens. Refuses what is no data, saying what it is.
DataKind identifyData(const SourceFile &file);

struct ReadOptions {
  /// The field or column that holds a document. If empty, the reader gives whole records, as JSON.
  std::string textField = "text";
  /// Whole records need hold only these fields. Empty for all.
  std::vector<std::string> fields;
  /// If set, a record whose text cannot be read is passed over, and this gets the error's message.
  std::function<void(const std::string &)> onBadRecord;
};

/// A file is read in a bounded amount of memory. A text file is one document, which comes in
/// pieces.
class DocumentReader {
public:
  struct Piece {
    /// Valid until the next call.
    std::string_view text;
    bool endsDocument = true;
    /// A cursor's offset from which it is the next, with nothing to pass over before it.
    int64_t offset = 0;
  };

  /// Where a piece starts. Checkpoints hold these.
  struct Cursor {
    /// A byte of the decompressed text after its mark, or a row of a table.
    int64_t offset = 0;
    /// The lines before it, for messages.
    int64_t lines = 0;
  };

  /// An offset past the end of any file, which costs nothing to seek.
  static constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();
  /// Lines that have not been counted, and will be if a message needs them.
  static constexpr int64_t kUncounted = -1;

  virtual ~DocumentReader() = default;

  /// Empty at the end. Passes over blank and null documents. An error names the file and the line.
  virtual std::optional<Piece> next() = 0;
  /// Of the next piece.
  virtual Cursor tell() const = 0;
  /// In text, any offset will do. To go back, a compressed file is decompressed from its start. An
  /// interrupt ends that with an exception.
  virtual void seek(const Cursor &cursor) = 0;
  /// Where the first record starts after `share` of the file, or if `isRough`, the first one after
  /// that which is quick to seek. It is `kEnd` where records can only be found in order: in text, a
  /// compressed file or a JSON array. The reader must `seek` before it reads again.
  virtual Cursor locate(double share, bool isRough) = 0;
  /// About how much of the file lies before the cursor, from 0 to 1. It is only for show: it
  /// depends on what has been buffered.
  virtual double getShareRead() const = 0;
  /// The file and line or row of the last piece, for messages.
  virtual std::string getPlace() const = 0;
};

/// `kind` is not of tokens. If whole records are wanted, text is taken for JSON lines.
std::unique_ptr<DocumentReader> openDocuments(const SourceFile &file, const DataKind &kind,
                                              const ReadOptions &options);

} // namespace eve::runtime
