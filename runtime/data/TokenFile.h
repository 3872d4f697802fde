#pragma once

#include "runtime/support/Blob.h"

#include <vector>

namespace eve::runtime {

/// A file whose tokens all have one width, so that any of them can be read at once.
struct TokenFile {
  SourceFile source;
  /// Where the first token starts.
  int64_t headerBytes = 0;
  /// 1 for text.
  int64_t tokenBytes = 1;
  int64_t tokens = 0;
  /// Of what is likely to be a mistake.
  std::vector<std::string> warnings;

  bool isText() const { return tokenBytes == 1; }
  /// Fills `ids` from token `index` of `blob`, which is the file opened. Refuses an id that the
  /// model does not have.
  void read(Blob &blob, int64_t index, int64_t vocabSize, std::span<int32_t> ids) const;
};

/// `file` is an llm.c shard, or else raw tokens of `rawTokenBytes`. Refuses one of the wrong size.
TokenFile inspectTokenFile(const SourceFile &file, int64_t rawTokenBytes);

std::string formatShardHeader(int64_t tokenBytes, int32_t tokens);

} // namespace eve::runtime
