#include "runtime/cli/DataFlags.h"

#include "runtime/data/Batcher.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime {

using enum Flag::Kind;
using enum Flag::Memory;

std::string describeDataFiles(const program::Program &program) {
  if (!program.has_rows())
    return "files of text, JSON lines, Parquet or tokens; folders or globs of them; data sets on "
           "the hub, as OWNER/NAME[:SUBSET[:SPLIT]]; or `random`.";
  std::vector<std::string> fields;
  for (const program::Rows::Field &field : program.rows().fields())
    fields.push_back(fmt::format("{} ({}{})", field.name(), field.is_text() ? "text" : "ids",
                                 field.is_optional() ? ", optional" : ""));
  return fmt::format("files of JSON lines or Parquet, folders or globs of them, or data sets on "
                     "the hub. A record has {}.",
                     formatList(fields, fields.size()));
}

FlagGroup getReadingFlags() {
  return {"Reading sources",
          {{.name = "text-field",
            .kind = Text,
            .help = "The field or column that holds a record's text.",
            .defaultValue = "text",
            .memory = Fixed,
            .placeholder = "NAME"},
           {.name = "token-type",
            .kind = Choice,
            .help = "What a .bin with no header holds.",
            .defaultValue = "uint16",
            .memory = Fixed,
            .choices = {"uint16", "uint32"}},
           {.name = "subset",
            .kind = Text,
            .help = "Of a data set on the hub whose id names none.",
            .defaultValue = "",
            .memory = Remembered,
            .placeholder = "NAME"},
           {.name = "split",
            .kind = Text,
            .help = "Of a data set on the hub whose id names none.",
            .defaultValue = "train",
            .memory = Remembered,
            .placeholder = "NAME"},
           {.name = "skip-bad-records",
            .help = "Pass over a record that cannot be read, with a warning.",
            .memory = Remembered}}};
}

FlagGroup getReadingFlags(const program::Program &program) {
  FlagGroup group = getReadingFlags();
  if (program.has_rows())
    group.flags.push_back({.name = "pack-rows",
                           .help = "Put neighbouring records in one row while they fit. Each then "
                                   "sees those before it.",
                           .defaultValue = "false",
                           .memory = Fixed,
                           .placeholder = "[true|false]"});
  return group;
}

FlagGroup getDataFlags(const program::Program &program) {
  return {
      "Data",
      {{.name = "data",
        .kind = Paths,
        .help = "What to train on: " + describeDataFiles(program),
        .memory = Remembered,
        .placeholder = "FILE..."},
       {.name = "data-order",
        .kind = Choice,
        .help = program.has_rows() ? "Shuffle the records for each epoch, or take them in order."
                                   : "Shuffle, or read the sources from start to end.",
        .defaultValue = "random",
        .memory = Fixed,
        .choices = {"random", "sequential"}},
       {.name = "shuffle-buffer",
        .kind = Integer,
        .help = "How many documents of a stream are held to be shuffled.",
        .defaultValue = std::to_string(BatchOptions().shuffleBuffer),
        .memory = Fixed,
        .least = 0,
        .most = 1 << 24},
       {.name = "data-lanes",
        .kind = Integer,
        .help = "Deal a shuffled stream out to N lanes, of which a rank reads only its own. 0 goes "
                "by the size of the data.",
        .defaultValue = "0",
        .memory = Fixed,
        .least = 0,
        .most = 1024},
       {.name = "tokens",
        .kind = Integer,
        .help = "Make the run as many steps long as fit in N tokens, such as 2e9 or 10B.",
        .defaultValue = "0",
        .memory = Remembered,
        .least = 0},
       {.name = "batch-tokens",
        .kind = Integer,
        .help = "Set --grad-accum so that a step has N tokens, on all ranks together.",
        .defaultValue = "0",
        .memory = Remembered,
        .least = 0},
       {.name = "epochs",
        .kind = Number,
        .help = "Make the run this many passes over the data long, unless --max-steps is given. 0 "
                "leaves it to --max-steps.",
        .defaultValue = fmt::format("{}", program.rows().epochs()),
        .memory = Remembered,
        .least = 0}}};
}

FlagGroup getValidationFlags() {
  return {
      "Validation",
      {{.name = "val-data",
        .kind = Paths,
        .help = "What to validate on.",
        .memory = Remembered,
        .placeholder = "FILE..."},
       {.name = "val-subset",
        .kind = Text,
        .help = "As --subset, for --val-data.",
        .defaultValue = "",
        .memory = Remembered,
        .placeholder = "NAME"},
       {.name = "val-data-split",
        .kind = Text,
        .help = "As --split, for --val-data.",
        .defaultValue = "validation",
        .memory = Remembered,
        .placeholder = "NAME"},
       {.name = "val-split",
        .kind = Number,
        .help = "In place of --val-data, hold out this share of the end of --data, such as 0.1.",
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
