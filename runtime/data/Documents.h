// The data of a model without `rows`: one sequence of tokens, from files of any kind.
#pragma once

#include "runtime/data/Collection.h"

namespace eve::runtime {

/// Local files in which any token can be found at once give rows at random offsets. All other data
/// is a stream, which is tokenised as it is read. A row will have `length` tokens.
std::unique_ptr<Dataset> openTokens(Sources sources, Reading reading, int64_t length,
                                    Console &console);

} // namespace eve::runtime
