#pragma once

#include "runtime/data/Dataset.h"

namespace eve::runtime {

/// The source that stands for them, unless a file has that name.
inline constexpr std::string_view kRandomSource = "random";
bool isRandomSource(const std::string &name);

/// Uniform ids without end, for speed tests.
std::unique_ptr<Dataset> createRandomTokens(int64_t vocabSize);

} // namespace eve::runtime
