// Reads any kind of file as passages: parts that can be tokenised on their own.
#pragma once

#include "runtime/data/Collection.h"
#include "runtime/documents/DocumentReader.h"

namespace eve::runtime {

/// In a file of tokens, its offset counts tokens.
using Cursor = DocumentReader::Cursor;
inline constexpr int64_t kNoEnd = DocumentReader::kEnd;

/// A record, or some of a file that is all one document. What it holds depends only on where it
/// starts, and never on buffers.
struct Passage {
  /// Seeking here gives it again.
  Cursor start;
  /// Later than `start` if blank records lie between.
  int64_t offset = 0;
  /// It has one of these.
  std::string text;
  std::vector<int32_t> ids;
  bool isRecord = false;
  /// Whether it starts a document, and so has the separator as its first token.
  bool isSeparated = false;
  /// Of its tokens, those from `firstToken` up to `endToken` count.
  int64_t firstToken = 0;
  int64_t endToken = kNoEnd;

  int64_t getBytes() const { return std::ssize(text) + 4 * std::ssize(ids); }
  /// Replaces `tokens` with those that count.
  void tokenize(const Reading &reading, std::vector<int32_t> &tokens) const;
};

class PassageReader {
public:
  virtual ~PassageReader() = default;

  /// A passage that starts before `end` does not pass it. Empty at the end of the file.
  virtual std::optional<Passage> next(int64_t end) = 0;
  virtual Cursor tell() const = 0;
  virtual void seek(const Cursor &cursor) = 0;
  /// A place near `share` of the file where a passage may start, or `kNoEnd` if the file can only
  /// be read from its start. If `isRough`, one that costs nothing to seek to. A `seek` must follow.
  virtual Cursor locate(double share, bool isRough) = 0;
  virtual double getShareRead() const = 0;
};

std::unique_ptr<PassageReader> openPassages(const Collection &collection, int64_t file);

/// Refuses `file`, which holds text, unless there is a tokenizer.
void requireTokenizer(const SourceFile &file, const DataKind &kind, const Tokenizer *tokenizer);

} // namespace eve::runtime
