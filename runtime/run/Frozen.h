// The frozen tensors that --save trained leaves out, and where they are. See docs/formats.md.
#pragma once

#include "runtime/weights/Shards.h"

#include <optional>

namespace eve::runtime {

inline constexpr std::string_view kFrozenFile = "frozen.json";

struct Frozen {
  /// The run's starting weights, for `openWeights`.
  Path weights;
  /// What --init-from said, in case that file has gone.
  std::string source;
  /// Of each tensor's values in fp32, by its name in the model. With none, nothing is left out.
  std::map<std::string, std::string> checksums;

  TensorNames getNames() const;
};

std::string formatFrozen(const Frozen &frozen);
/// What `weights` lacks, if it is a run's or a checkpoint's and lacks anything.
std::optional<Frozen> readFrozen(const Path &weights);

} // namespace eve::runtime
