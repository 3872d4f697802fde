#pragma once

#include "runtime/tokenizer/Recipe.h"

namespace eve::runtime::tokenizer {

/// The tokenizer that carries out `recipe`.
std::unique_ptr<Tokenizer> createPipeline(Recipe recipe);

} // namespace eve::runtime::tokenizer
