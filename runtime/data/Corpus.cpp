#include "runtime/data/Corpus.h"

#include "runtime/data/Passages.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace eve::runtime {
namespace {

// Checkpoints hold fingerprints, so these are part of their format.
constexpr int64_t kSampleTokens = 1 << 13;
constexpr int64_t kSamples = 256;
constexpr int64_t kLargestReadWhole = 1 << 25;

TokenFile inspect(const SourceFile &source, const Tokenizer *tokenizer, int64_t rawTokenBytes) {
  DataKind kind = identifyData(source);
  TokenFile file{source, kind.markBytes, 1, source.bytes - kind.markBytes};
  if (kind.format == DataFormat::Tokens)
    file = inspectTokenFile(source, rawTokenBytes);
  else
    requireTokenizer(source, kind, tokenizer);
  std::ranges::move(kind.warnings, std::back_inserter(file.warnings));
  return file;
}

bool isBlankText(const TokenFile &file) {
  return file.isText() && !openDocuments(file.source, identifyData(file.source), {})->next();
}

} // namespace

bool Corpus::canRead(const SourceFile &file, const Tokenizer *tokenizer) {
  if (isRemote(file))
    return false; // A request for each row would be far too many.
  DataKind kind = identifyData(file);
  bool isByBytes = !tokenizer || tokenizer->getFingerprint() == kByteTokenizer;
  return kind.format == DataFormat::Tokens ||
         (kind.format == DataFormat::Text && kind.compression == Compression::None && isByBytes);
}

Corpus::Corpus(std::span<const SourceFile> files, const Tokenizer *tokenizer, int64_t vocabSize,
               Console &console, int64_t rawTokenBytes)
    : vocabSize(vocabSize) {
  std::vector<std::string> paths;
  Warnings warnings;
  for (const SourceFile &source : files) {
    paths.push_back(source.name);
    TokenFile file = inspect(source, tokenizer, rawTokenBytes);
    for (const std::string &warning : file.warnings)
      warnings.add(warning);
    if (file.tokens == 0 && files.size() > 1) {
      warnings.add(fmt::format("{} is empty", source.name));
      continue;
    }
    if (!parts.empty() && (parts.back().file.isText() || file.isText())) {
      separator = tokenizer->getSeparator();
      ++size;
    }
    parts.push_back({file, size});
    size += file.tokens;
  }
  warnings.print(console);
  if (size == 0)
    fail("{} {} empty: 0 tokens. Pass a file that holds the data", formatList(paths),
         paths.size() == 1 ? "is" : "are");
  if (std::ranges::all_of(parts, isBlankText, &Part::file))
    fail("there is only white space in {}. Pass a file that holds the data", formatList(paths));
}

std::string Corpus::getName() const {
  std::string first = parts.front().file.source.name;
  if (parts.size() == 1)
    return first;
  return fmt::format("{} and {}", first, formatCount(std::ssize(parts) - 1, "more file"));
}

void Corpus::read(int64_t start, std::span<int32_t> tokens) {
  while (!tokens.empty()) {
    const Part &part = *std::prev(std::ranges::upper_bound(parts, start, {}, &Part::start));
    int64_t index = start - part.start;
    int64_t count = std::min(std::ssize(tokens), part.file.tokens - index);
    if (count > 0) {
      readPart(part, index, tokens.first(count));
    } else {
      tokens.front() = separator;
      count = 1;
    }
    tokens = tokens.subspan(count);
    start += count;
  }
}

void Corpus::readPart(const Part &part, int64_t index, std::span<int32_t> tokens) {
  if (openPart != &part) {
    openFile = part.file.source.open();
    openPart = &part;
  }
  part.file.read(*openFile, index, vocabSize, tokens);
}

std::vector<SourceFile> Corpus::getFiles() const {
  std::vector<SourceFile> files;
  files.reserve(parts.size());
  for (const Part &part : parts)
    files.push_back(part.file.source);
  return files;
}

std::string Corpus::takeFingerprint() {
  Checksum checksum;
  std::vector<int32_t> sample;
  auto addSample = [&](int64_t start) {
    sample.resize(std::min(kSampleTokens, size - start));
    read(start, sample);
    checksum.add(std::as_bytes(std::span(sample)));
  };
  int64_t stride = size <= kLargestReadWhole ? kSampleTokens : size / kSamples;
  for (int64_t start = 0; start < size; start += stride)
    addSample(start);
  if (stride > kSampleTokens)
    addSample(size - kSampleTokens);
  return checksum.finish();
}

} // namespace eve::runtime
