// What eve-sim tells the doubles. It travels in the environment.
#pragma once

#include <cstdint>
#include <string>

namespace eve::sim {

struct Options {
  /// One of `kCards`, or 0 for a machine that has a driver and no card.
  int arch = 80;
  int cards = 8;
  /// 0 for the card's own size.
  uint64_t memoryBytes = 0;
  /// As cuDriverGetVersion gives it.
  int driverVersion = 13000;
  /// As ncclGetVersion gives it.
  int ncclVersion = 22809;
  uint64_t seed = 0;
  bool printProfile = false;
  std::string profilePath;

  void writeToEnvironment() const;
  /// The defaults, if nothing was written.
  static Options readFromEnvironment();
};

} // namespace eve::sim
