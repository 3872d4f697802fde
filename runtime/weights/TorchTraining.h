// What a training script's torch.save holds besides the weights: an optimizer's state and a step.
#pragma once

#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

#include <memory>
#include <optional>

namespace eve::runtime {

struct TorchTraining {
  struct Weight {
    std::string name;
    std::vector<int64_t> shape;
  };
  /// A parameter as the optimizer knows it, which is by position.
  struct Entry {
    /// What the names of its tensors in `state` start with, such as "7.".
    std::string prefix;
    /// Only an optimizer that was given names has one.
    std::string name;
    /// 0 if it never had a gradient, and so has no state.
    int64_t updates = 0;
  };

  /// In the order of the state dict.
  std::vector<Weight> weights;
  /// Without the empty ones.
  std::vector<std::vector<Entry>> groups;
  std::unique_ptr<TensorReader> state;
  /// The whole numbers of the model's config.
  std::map<std::string, int64_t> config;
  /// The steps done, and the most updates that any parameter has had.
  int64_t steps = 0;
  int64_t updates = 0;

  /// The entry of each of `parameters`, by its name, if the optimizer was given just those: in
  /// their order, or in two groups of which one has the matrices.
  std::optional<std::map<std::string, Entry>> match(const std::vector<Weight> &parameters) const;
};

/// Empty if the file holds no optimizer.
std::optional<TorchTraining> openTorchTraining(const Path &path);

} // namespace eve::runtime
