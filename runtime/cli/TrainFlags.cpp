#include "runtime/cli/TrainFlags.h"

#include "runtime/cli/CommonFlags.h"
#include "runtime/program/program.pb.h"

#include <fmt/core.h>

namespace eve::runtime {
namespace {

using enum Flag::Kind;
using enum Flag::Memory;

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

FlagGroup getRunFlags() {
  return {
      "The run",
      {{.name = "out",
        .kind = Text,
        .help = "The folder for metrics.jsonl, checkpoints and model.safetensors.",
        .placeholder = "DIR"},
       {.name = "init-from",
        .kind = OnePath,
        .help = "Start from these weights: a safetensors or PyTorch file, a Hugging Face folder, "
                "a checkpoint or a run's folder.",
        .memory = Remembered,
        .placeholder = "PATH"},
       {.name = "resume",
        .kind = OptionalText,
        .help = "Continue from the newest checkpoint under --out, or from PATH. Flags that are "
                "left out keep the run's values.",
        .placeholder = "[PATH]"},
       {.name = "allow-changes", .help = "Let a resume change the data or the options."},
       {.name = "stop-at-step",
        .kind = Integer,
        .help = "Save and exit after step N, leaving the schedule as it is.",
        .least = 1},
       {.name = "save-every",
        .kind = Integer,
        .help = "Save a checkpoint every N steps, and at the end. 0 saves one only if the run "
                "is stopped early.",
        .defaultValue = "500",
        .memory = Remembered,
        .least = 0},
       {.name = "keep",
        .kind = Integer,
        .help = "Keep the newest N checkpoints. 0 keeps all.",
        .defaultValue = "3",
        .memory = Remembered,
        .least = 0},
       {.name = "log-every",
        .kind = Integer,
        .help = "When not on a terminal, print a line every N steps.",
        .defaultValue = "10",
        .memory = Remembered,
        .least = 1}}};
}

} // namespace

std::vector<FlagGroup> getTrainFlags(const program::Program &program) {
  std::vector<FlagGroup> groups{getDataFlags(program), getRunFlags(), getValidationFlags(),
                                getMachineFlags(program)};
  addTrainingOptions(program, groups);
  addModelOptions(program, groups);
  return groups;
}

} // namespace eve::runtime
