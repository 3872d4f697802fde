// Where in another program's file a tensor may be, going by the model's `load` rules.
#pragma once

#include "runtime/exchange/Exchange.h"

#include <map>

namespace eve::runtime {

struct Source {
  std::string name;
  /// Unless it is 0, the file's tensor has so many elements, and the model's start at `first`.
  int64_t elements = 0;
  int64_t first = 0;
};

/// For each name of each slot: that name, and then what the rules make of it, the last rule first.
std::map<std::string, std::vector<Source>> listSources(const program::Exchange &exchange,
                                                       std::span<const TensorSlot> slots);

/// Without what DistributedDataParallel, torch.compile and their kin put into a name.
std::string unwrapName(std::string name);

} // namespace eve::runtime
