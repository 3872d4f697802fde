// Records, each of which becomes one row.
#pragma once

#include "runtime/data/RowFormat.h"
#include "runtime/data/Sources.h"

namespace eve::runtime {

struct RowOptions {
  bool skipsBadRecords = false;
  /// Whether neighbouring records that fit in one row share it.
  bool packs = false;
};

/// Reads and checks every record now, and keeps only where those that pass the filters lie.
/// `length` is what rows will be cut to.
std::unique_ptr<Dataset> openRows(Sources sources, RowFormat format, int64_t length,
                                  RowOptions options = {});

} // namespace eve::runtime
