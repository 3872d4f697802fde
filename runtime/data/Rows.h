// Records, each of which becomes one row.
#pragma once

#include "runtime/data/RowFormat.h"
#include "runtime/data/Sources.h"

namespace eve::runtime {

/// Reads and checks every record now, and keeps only where those that pass the filters lie.
/// `length` is what rows will be cut to.
std::unique_ptr<Dataset> openRows(Sources sources, RowFormat format, int64_t length,
                                  bool skipsBadRecords = false);

} // namespace eve::runtime
