#pragma once

#include "runtime/data/TokenFile.h"
#include "runtime/support/Console.h"
#include "runtime/tokenizer/Tokenizer.h"

#include <vector>

namespace eve::runtime {

/// Files laid end to end as one sequence of tokens, with a separator between two texts. It reads
/// only what it is asked for.
class Corpus {
public:
  /// Whether `file` is on this machine, and has tokens of one width.
  static bool canRead(const SourceFile &file, const Tokenizer *tokenizer);

  /// Text needs a `tokenizer`, which may otherwise be null.
  Corpus(std::span<const SourceFile> files, const Tokenizer *tokenizer, int64_t vocabSize,
         Console &console, int64_t rawTokenBytes = 2);

  std::vector<SourceFile> getFiles() const;
  int64_t getSize() const { return size; }
  /// For messages: the first file, and how many follow.
  std::string getName() const;

  /// Fills `tokens` from token `start` on. Refuses an id that the model does not have.
  void read(int64_t start, std::span<int32_t> tokens);

  /// A checksum of all of a small corpus, or of samples spread over a large one. Reading them also
  /// finds bad ids before training starts.
  std::string takeFingerprint();

private:
  struct Part {
    TokenFile file;
    int64_t start;
  };

  void readPart(const Part &part, int64_t index, std::span<int32_t> tokens);

  std::vector<Part> parts;
  int64_t size = 0;
  int64_t vocabSize;
  int32_t separator = 0;
  /// One at a time, since a corpus may have more files than a process may open.
  std::unique_ptr<Blob> openFile;
  const Part *openPart = nullptr;
};

} // namespace eve::runtime
