// How many tokens a stream has, and where a share of them ends, without keeping any.
#pragma once

#include "runtime/data/Segments.h"

namespace eve::runtime {

struct Census {
  int64_t tokens = 0;
  /// If not, `tokens` is an estimate, and the documents are only the first.
  bool isExact = true;
  int64_t documents = 0;
  /// Those that a row cannot hold.
  int64_t longDocuments = 0;
};

/// Takes a fraction of a second, so it is exact only for small data. A row has `length` tokens.
Census takeQuickCensus(const StreamRange &range, int64_t length);
/// May take a minute, and is exact for all but large data.
Census takeCarefulCensus(const StreamRange &range, int64_t length);

/// Takes the last `share` out of `range`: of the tokens of small data, as for a file of them, and
/// else of the bytes.
StreamRange splitStream(StreamRange &range, double share);

} // namespace eve::runtime
