// Which tokenizer a command of an executable uses, and the copy that a run keeps of it.
#pragma once

#include "runtime/cli/Command.h"
#include "runtime/tokenizer/Tokenizer.h"

namespace eve::runtime {

struct ResumePoint;

FlagGroup getTokenizerFlags(const program::Program &program);

/// Opens --tokenizer if it was given, or else the one that belongs to `weights`. The flags of their
/// run have been inherited.
void settleTokenizer(Invocation &call, const Path &weights);
/// The same for training: that of the run that is resumed, or else of --init-from.
void settleTokenizer(Invocation &call, const ResumePoint &start, const Path &run);

/// The one that was settled. Null if there is none.
inline std::shared_ptr<const Tokenizer> openTokenizer(const Invocation &call) {
  return call.tokenizer;
}

/// Leaves a copy in the run's folder, unless that has it.
void keepTokenizer(const Invocation &call, const Path &run);

} // namespace eve::runtime
