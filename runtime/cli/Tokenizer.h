// From flags to a tokenizer.
#pragma once

#include "runtime/cli/Command.h"
#include "runtime/tokenizer/Tokenizer.h"

namespace eve::runtime {

Flag getTokenizerFlag(const program::Program &program);
/// Null if there is none.
std::shared_ptr<const Tokenizer> openTokenizer(const Invocation &call);

} // namespace eve::runtime
