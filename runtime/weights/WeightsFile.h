// Tells the formats of weights apart, and finds the weights in a Hugging Face folder.
#pragma once

#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

#include <array>
#include <memory>
#include <optional>

namespace eve::runtime {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
/// Holds what was trained, and needs a base model for the rest.
inline constexpr std::string_view kAdapterFile = "adapter_model.safetensors";

/// What a folder's weights may be called. Of several, the first counts, as in transformers.
inline constexpr std::array<std::string_view, 6> kWeightsFiles{
    kWeightsFile,        "model.safetensors.index.json",
    "pytorch_model.bin", "pytorch_model.bin.index.json",
    kAdapterFile,        "adapter_model.bin"};

/// Refuses the shards of DeepSpeed.
std::optional<Path> findWeightsFile(const Path &folder);

/// A safetensors file, a file of torch.save, or an index of several.
std::unique_ptr<TensorReader> openWeightsFile(const Path &path);

} // namespace eve::runtime
