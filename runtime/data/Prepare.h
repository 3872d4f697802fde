// Tokenises a stream once, into a file of tokens.
#pragma once

#include "runtime/data/Collection.h"

namespace eve::runtime {

struct TokenLayout {
  /// That of an llm.c shard, which says the width.
  bool hasHeader = false;
  int64_t tokenBytes = 2;

  /// What `path` is read back from with no flag: raw uint16 where that will do, and else a shard.
  static TokenLayout choose(const Path &path, const Tokenizer *tokenizer);
  std::string describe() const;
};

/// Writes what the sequential order reads, whatever the `threads`, and returns how many tokens that
/// is. Whatever fails, `path` is either whole or as it was.
int64_t prepareTokens(Sources sources, Reading reading, const Path &path, TokenLayout layout,
                      int threads, Console &console);

} // namespace eve::runtime
