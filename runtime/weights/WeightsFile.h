// Tells the formats of weights apart, and finds the weights in a Hugging Face folder.
#pragma once

#include "runtime/support/File.h"
#include "runtime/support/ModelFiles.h"
#include "runtime/weights/TensorReader.h"

#include <memory>
#include <optional>

namespace eve::runtime {

/// Refuses the shards of DeepSpeed.
std::optional<Path> findWeightsFile(const Path &folder);

/// A safetensors file, a file of torch.save, or an index of several.
std::unique_ptr<TensorReader> openWeightsFile(const Path &path);

} // namespace eve::runtime
