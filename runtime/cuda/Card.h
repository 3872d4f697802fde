#pragma once

#include "runtime/cuda/Driver.h"

#include <cstdint>

namespace eve::runtime {

/// Those that are visible. There is at least one.
int countCards();
/// Of this thread's card: 90 for sm_90.
int getCardArch();
/// Refuses one that is too old.
std::string nameUsableCard(int ordinal);

/// A visible card, whose primary context is this thread's while the object lives.
class Card {
public:
  /// Refuses one that is too old.
  explicit Card(int ordinal = 0);
  ~Card();
  Card(const Card &) = delete;
  Card &operator=(const Card &) = delete;

  int64_t getFreeBytes() const;

  std::string name;
  /// It tells the cards of one machine apart, whichever of them are visible.
  std::string busId;
  /// 90 for sm_90.
  int arch = 0;
  /// The most that a block can have.
  int sharedBytes = 0;

private:
  int device = 0;
};

} // namespace eve::runtime
