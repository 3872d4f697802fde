// Records of JSON lines, each of which becomes one row.
#pragma once

#include "runtime/data/Dataset.h"
#include "runtime/data/RowFormat.h"

namespace eve::runtime {

/// Reads and checks every record now, and keeps only where those that pass the filters lie.
/// `length` is what rows will be cut to.
std::unique_ptr<Dataset> openRows(std::span<const std::string> sources, RowFormat format,
                                  int64_t length);

} // namespace eve::runtime
