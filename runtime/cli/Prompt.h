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
  /// The ids that end the text, besides the vocabulary's own.
  std::vector<int32_t> stops;
};

/// Refuses a model that cannot generate.
void checkGenerates(const program::Program &program);
/// Refuses what `--prompt text` would, with the tokenizer that has been settled.
void checkTextPrompt(const Invocation &call, const std::string &text);

/// From --prompt, --prompt-ids or --prompt-row.
Prompt readPrompt(Invocation &call, const Path &weights);

} // namespace eve::runtime
