// Deals the rows of a stream's lanes out to micro-batches and data ranks.
#pragma once

#include "runtime/data/Segments.h"

namespace eve::runtime {

/// Micro-batch m comes from lane m mod L, whatever the number of ranks. A rank reads only the lanes
/// that its own micro-batches come from, ahead of time. Only the random order has several.
/// One pass ends after `mostRows`. A saved position must come from data of the same `fingerprint`.
std::unique_ptr<BatchSource> createLaneSource(StreamRange range, const BatchOptions &options,
                                              int64_t mostRows, const std::string &fingerprint,
                                              Console &console);

} // namespace eve::runtime
