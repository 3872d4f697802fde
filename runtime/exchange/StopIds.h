#pragma once

#include "runtime/support/File.h"

#include <optional>
#include <vector>

namespace eve::runtime {

/// What the configs beside some weights say ends a text.
struct StopIds {
  std::vector<int32_t> ids;
  /// Of the model that the configs describe.
  std::optional<int64_t> vocabSize;
};

/// Those of generation_config.json, or else of config.json, as in transformers.
StopIds findStopIds(const Path &weights);

} // namespace eve::runtime
