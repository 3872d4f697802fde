#include "runtime/data/Passages.h"

#include "runtime/data/TokenFile.h"
#include "runtime/support/Error.h"

namespace eve::runtime {
namespace {

// Positions count within passages, so these are part of their format.
constexpr int64_t kPassageTokens = 16 << 10;
constexpr int64_t kPassageBytes = 64 << 10;
/// A text that cannot be cut for so long is cut anyway, to bound the memory.
constexpr int64_t kLongestPassage = 16 << 20;
constexpr int64_t kProbeBytes = 1 << 10;

/// What a passage that starts at `offset` may hold.
int64_t countUntil(int64_t end, int64_t offset) { return offset < end ? end - offset : kNoEnd; }

/// The first offset from `offset` on that is not within a character.
int64_t findCharacter(std::string_view text, int64_t offset) {
  constexpr int kMostTrailing = 3;
  int64_t last = std::min(offset + kMostTrailing, std::ssize(text));
  while (offset < last && (text[offset] & 0xc0) == 0x80)
    ++offset;
  return offset;
}

class RecordPassages final : public PassageReader {
public:
  explicit RecordPassages(std::unique_ptr<DocumentReader> reader) : reader(std::move(reader)) {}

  std::optional<Passage> next(int64_t) override {
    Cursor start = reader->tell();
    std::optional<DocumentReader::Piece> piece = reader->next();
    if (!piece)
      return std::nullopt;
    return Passage{.start = start,
                   .offset = piece->offset,
                   .text = std::string(piece->text),
                   .isRecord = true,
                   .isSeparated = true};
  }
  Cursor tell() const override { return reader->tell(); }
  void seek(const Cursor &cursor) override { reader->seek(cursor); }
  Cursor locate(double share, bool isRough) override { return reader->locate(share, isRough); }
  double getShareRead() const override { return reader->getShareRead(); }

private:
  std::unique_ptr<DocumentReader> reader;
};

class TextPassages final : public PassageReader {
public:
  /// `size` is empty for a compressed text.
  TextPassages(std::unique_ptr<DocumentReader> reader, const Tokenizer &tokenizer,
               std::optional<int64_t> size)
      : reader(std::move(reader)), tokenizer(tokenizer), size(size) {}

  std::optional<Passage> next(int64_t end) override {
    int64_t length = findLength(countUntil(end, offset));
    if (length == 0)
      return std::nullopt;
    Passage passage{.start = {offset},
                    .offset = offset,
                    .text = pending.substr(0, length),
                    .isSeparated = offset == 0};
    pending.erase(0, length);
    offset += length;
    return passage;
  }

  Cursor tell() const override { return {offset}; }

  void seek(const Cursor &cursor) override {
    reader->seek(cursor);
    offset = cursor.offset;
    pending.clear();
  }

  Cursor locate(double share, bool) override {
    if (!size)
      return {kNoEnd};
    seek({std::llround(share * static_cast<double>(*size))});
    std::string_view probe = look(kProbeBytes);
    int64_t first = findCharacter(probe, 0);
    return {offset + first + static_cast<int64_t>(tokenizer.findCut(probe.substr(first)))};
  }

  double getShareRead() const override {
    auto read = static_cast<double>(offset + std::ssize(pending));
    return reader->getShareRead() * static_cast<double>(offset) / std::max(read, 1.0);
  }

private:
  /// The next `bytes`, or all that are left.
  std::string_view look(int64_t bytes) {
    while (std::ssize(pending) < bytes) {
      std::optional<DocumentReader::Piece> piece = reader->next();
      if (!piece)
        break;
      pending += piece->text;
    }
    return std::string_view(pending).substr(0, bytes);
  }

  int64_t findLength(int64_t most) {
    for (int64_t wanted = kPassageBytes;; wanted *= 2) {
      std::string_view text = look(std::min(wanted + 1, most));
      if (std::ssize(text) <= wanted)
        return std::ssize(text);
      if (size_t cut = tokenizer.findCut(text.substr(0, wanted)); cut > 0)
        return static_cast<int64_t>(cut);
      if (wanted >= kLongestPassage)
        return findCharacter(text, wanted / 2);
    }
  }

  std::unique_ptr<DocumentReader> reader;
  const Tokenizer &tokenizer;
  std::optional<int64_t> size;
  /// What has been read from `offset` on.
  std::string pending;
  int64_t offset = 0;
};

class TokenPassages final : public PassageReader {
public:
  TokenPassages(TokenFile file, int64_t vocabSize, bool followsText)
      : file(std::move(file)), blob(this->file.source.open()), vocabSize(vocabSize),
        followsText(followsText) {}

  std::optional<Passage> next(int64_t end) override {
    int64_t count = std::min({kPassageTokens, file.tokens - index, countUntil(end, index)});
    if (count <= 0)
      return std::nullopt;
    Passage passage{.start = {index}, .offset = index, .isSeparated = index == 0 && followsText};
    passage.ids.resize(count);
    file.read(*blob, index, vocabSize, passage.ids);
    index += count;
    return passage;
  }
  Cursor tell() const override { return {index}; }
  void seek(const Cursor &cursor) override { index = cursor.offset; }
  Cursor locate(double share, bool) override {
    return {std::llround(share * static_cast<double>(file.tokens))};
  }
  double getShareRead() const override {
    return static_cast<double>(index) / static_cast<double>(std::max<int64_t>(file.tokens, 1));
  }

private:
  TokenFile file;
  std::unique_ptr<Blob> blob;
  int64_t vocabSize;
  bool followsText;
  int64_t index = 0;
};

std::unique_ptr<PassageReader> openTokenFile(const Collection &collection, int64_t index) {
  const Sources &sources = collection.sources;
  const Reading &reading = collection.reading;
  TokenFile file = inspectTokenFile(sources.files[index], reading.rawTokenBytes);
  for (const std::string &warning : file.warnings)
    collection.warnings.add(warning);
  // Files of tokens have their own separators, so none goes between two of them.
  bool followsText = index > 0 && reading.tokenizer &&
                     identifyData(sources.files[index - 1]).format != DataFormat::Tokens;
  return std::make_unique<TokenPassages>(std::move(file), reading.vocabSize, followsText);
}

} // namespace

void Passage::tokenize(const Reading &reading, std::vector<int32_t> &tokens) const {
  tokens.clear();
  if (isSeparated)
    tokens.push_back(reading.tokenizer->getSeparator());
  if (text.empty())
    tokens.insert(tokens.end(), ids.begin(), ids.end());
  else
    reading.tokenizer->append(text, /*startsDocument=*/isSeparated, tokens);
  tokens.resize(std::min(std::ssize(tokens), endToken));
  tokens.erase(tokens.begin(), tokens.begin() + std::min(std::ssize(tokens), firstToken));
}

void requireTokenizer(const SourceFile &file, const DataKind &kind, const Tokenizer *tokenizer) {
  bool isPlain = kind.format == DataFormat::Text && kind.compression == Compression::None;
  if (!tokenizer)
    failUsage("{} is text, which needs a tokenizer. Pass --tokenizer bytes, or a tokenizer's file, "
              "folder or hub id{}",
              file.name,
              isPlain ? "; or, if it holds uint16 tokens, give it the extension .bin" : "");
}

std::unique_ptr<PassageReader> openPassages(const Collection &collection, int64_t index) {
  const SourceFile &file = collection.sources.files[index];
  const Reading &reading = collection.reading;
  DataKind kind = identifyData(file);
  for (const std::string &warning : kind.warnings)
    collection.warnings.add(warning);
  if (kind.format == DataFormat::Tokens)
    return openTokenFile(collection, index);

  requireTokenizer(file, kind, reading.tokenizer.get());
  ReadOptions options{.textField = reading.textField};
  if (reading.skipsBadRecords)
    options.onBadRecord = [&collection](const std::string &problem) {
      collection.warnings.add(fmt::format("skipping a record: {}", problem));
    };
  std::unique_ptr<DocumentReader> reader = openDocuments(file, kind, options);
  if (kind.format != DataFormat::Text)
    return std::make_unique<RecordPassages>(std::move(reader));
  std::optional<int64_t> size;
  if (kind.compression == Compression::None)
    size = file.bytes - kind.markBytes;
  return std::make_unique<TextPassages>(std::move(reader), *reading.tokenizer, size);
}

} // namespace eve::runtime
