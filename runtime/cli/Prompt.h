#pragma once

#include "runtime/cli/Command.h"
#include "runtime/tokenizer/Tokenizer.h"
#include "runtime/train/Sampler.h"

namespace eve::runtime {

/// What `generate` is to continue.
struct Prompt {
  /// Not empty.
  std::vector<int32_t> tokens;
  /// The ids that the output starts with.
  std::vector<int32_t> shown;
  Vocabulary vocabulary;
  /// Null if ids are printed.
  std::shared_ptr<const Tokenizer> tokenizer;
};

/// From --prompt, --prompt-ids or --prompt-row.
Prompt readPrompt(const Invocation &call);

} // namespace eve::runtime
