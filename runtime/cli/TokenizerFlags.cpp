#include "runtime/cli/TokenizerFlags.h"

#include "runtime/hub/Hub.h"

namespace eve::runtime {

FlagGroup getTokenizerFlags() {
  using enum Flag::Kind;
  // A run keeps the tokenizer that these make, and a resume compares that.
  return {"Tokenizer",
          {{.name = "tokenizer",
            .kind = Text,
            .help = "Turns text into ids: a tokenizer.json, a vocab.json with its merges.txt, a "
                    "tiktoken file, a World vocabulary, or their folder or hub id. `bytes` has 256 "
                    "ids, and byte 0 separates documents.",
            .memory = Flag::Memory::Remembered,
            .placeholder = "PATH|ID|bytes"},
           {.name = "add-tokens",
            .kind = Paths,
            .help = "Special tokens to add to it. New ones get the next ids, in this order.",
            .placeholder = "TOKEN..."},
           {.name = "separator",
            .kind = Text,
            .help = "What stands between two documents. (default: the tokenizer's end of text)",
            .placeholder = "TOKEN|ID"},
           {.name = "split-pattern",
            .kind = Text,
            .help = "For a tiktoken file that is not well known: its regular expression, or a name "
                    "such as cl100k_base.",
            .placeholder = "PATTERN"}}};
}

TokenizerOptions getTokenizerOptions(const Arguments &arguments) {
  if (!arguments.accepts("add-tokens"))
    return {};
  auto find = [&](std::string_view key) {
    return arguments.has(key) ? std::optional(arguments.getText(key)) : std::nullopt;
  };
  return {arguments.getAll("add-tokens"), find("separator"), find("split-pattern")};
}

std::unique_ptr<Tokenizer> openTokenizer(const Arguments &arguments, Console &console,
                                         int64_t vocabSize) {
  std::string name = arguments.getText("tokenizer");
  if (name != kByteTokenizer)
    name = fetchModel(name, ModelPart::Tokenizer, console);
  return openTokenizer(name, vocabSize, getTokenizerOptions(arguments));
}

} // namespace eve::runtime
