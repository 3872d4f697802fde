#include "runtime/cli/DataFlags.h"

#include "runtime/cli/Tokenizer.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime {

using enum Flag::Kind;
using enum Flag::Memory;

std::string describeDataFiles(const program::Program &program) {
  if (!program.has_rows())
    return "text files, .bin files of uint16 tokens, or llm.c shards.";
  std::vector<std::string> fields;
  for (const program::Rows::Field &field : program.rows().fields())
    fields.push_back(fmt::format("{} ({}{})", field.name(), field.is_text() ? "text" : "ids",
                                 field.is_optional() ? ", optional" : ""));
  return fmt::format("files of JSON lines, or folders of them. A record has {}.",
                     formatList(fields, fields.size()));
}

FlagGroup getDataFlags(const program::Program &program) {
  return {
      "Data",
      {{.name = "data",
        .kind = Paths,
        .help = "What to train on: " + describeDataFiles(program),
        .memory = Remembered,
        .placeholder = "FILE..."},
       getTokenizerFlag(program),
       {.name = "data-order",
        .kind = Choice,
        .help = program.has_rows() ? "Shuffle the records for each epoch, or take them in order."
                                   : "Take rows at random offsets, or one after another.",
        .defaultValue = "random",
        .memory = Fixed,
        .choices = {"random", "sequential"}},
       {.name = "epochs",
        .kind = Number,
        .help = "Make the run this many passes over the data long, unless --max-steps is given. 0 "
                "leaves it to --max-steps.",
        .defaultValue = fmt::format("{}", program.rows().epochs()),
        .memory = Remembered,
        .least = 0}}};
}

FlagGroup getValidationFlags() {
  return {"Validation",
          {{.name = "val-data",
            .kind = Paths,
            .help = "What to validate on.",
            .memory = Remembered,
            .placeholder = "FILE..."},
           {.name = "val-split",
            .kind = Number,
            .help = "Or hold out this share of the end of --data, such as 0.1.",
            .defaultValue = "0",
            .memory = Fixed,
            .least = 0,
            .most = 1},
           {.name = "val-every",
            .kind = Integer,
            .help = "Validate every N steps, and at the end. 0 is only at the end.",
            .defaultValue = "500",
            .memory = Remembered,
            .least = 0},
           {.name = "val-tokens",
            .kind = Integer,
            .help = "Validate on the first N tokens. 0 is all.",
            .defaultValue = "0",
            .memory = Remembered,
            .least = 0},
           {.name = "val-at-start", .help = "Also validate before step 1.", .memory = Remembered}}};
}

} // namespace eve::runtime
