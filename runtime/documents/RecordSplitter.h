#pragma once

#include "runtime/documents/Content.h"

namespace eve::runtime {

/// Whether `head` starts a JSON array of objects.
bool startsRecordArray(std::string_view head);

/// Cuts a file into its records: its lines, or the elements of the one JSON array that it is.
class RecordSplitter {
public:
  using Cursor = DocumentReader::Cursor;
  using Piece = DocumentReader::Piece;

  RecordSplitter(const SourceFile &file, const DataKind &kind);

  /// Empty at the end, and otherwise valid until the next call. Passes over blank lines.
  std::optional<Piece> next();
  Cursor tell() const;
  void seek(const Cursor &cursor);
  Cursor locate(double share);
  double getShareRead() const { return content.getShareRead(); }
  /// "FILE:LINE", of the start of the last record.
  std::string getPlace() const { return describeLine(recordLine); }

private:
  std::optional<std::string_view> takeLine();
  std::optional<std::string_view> takeElement();
  /// Moves past white space, and returns the byte after it.
  std::optional<char> findToken();
  /// Lengthens the window, which holds part of a record.
  bool extendRecord();
  [[noreturn]] void failInArray(std::string_view problem) const;
  /// Of a line that is counted from `origin`.
  std::string describeLine(int64_t line) const;

  SourceFile file;
  DataKind kind;
  Content content;
  bool isArray;
  /// Where the last seek went. Its lines may be counted late.
  mutable Cursor origin;
  /// Since `origin`.
  int64_t lines = 0, recordLine = 0;
};

} // namespace eve::runtime
