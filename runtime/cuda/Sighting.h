#pragma once

#include <string>

namespace eve::runtime {

/// What a process that has not chosen its target can see. Both are empty without an NVIDIA driver.
struct Sighting {
  /// The name of the first visible card, if CUDA programs can run on it.
  std::string card;
  /// Or why they cannot.
  std::string obstacle;
};

/// It makes no context, and so takes none of the card's memory.
Sighting lookForCard();

} // namespace eve::runtime
