#include "runtime/cli/Tokenizer.h"

#include "runtime/program/program.pb.h"

#include <algorithm>

namespace eve::runtime {

Flag getTokenizerFlag(const program::Program &program) {
  Flag flag{.name = "tokenizer",
            .kind = Flag::Kind::Text,
            .help = "Turns text into ids. `bytes` has 256, and byte 0 separates documents.",
            .memory = Flag::Memory::Fixed,
            .placeholder = std::string(kByteTokenizer)};
  auto takesBytes = [](const program::Rows::Field &field) {
    return field.is_text() && field.limit() == kByteIds;
  };
  if (program.vocab_size() == kByteIds || std::ranges::any_of(program.rows().fields(), takesBytes))
    flag.defaultValue = kByteTokenizer;
  return flag;
}

std::shared_ptr<const Tokenizer> openTokenizer(const Invocation &call) {
  if (!call.arguments.has("tokenizer"))
    return nullptr;
  return openTokenizer(call.arguments.getText("tokenizer"), call.program.vocab_size());
}

} // namespace eve::runtime
