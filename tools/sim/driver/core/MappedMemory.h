// Pinned host memory that kernels use directly. Its bytes move between the host's pages and an
// allocation of the card's address space, which checks the card's accesses, as each takes its turn.
#pragma once

#include "tools/sim/driver/core/Scheduler.h"

#include <map>
#include <optional>

namespace eve::sim {

class MappedMemory {
public:
  explicit MappedMemory(Memory &memory) : memory(memory) {}

  /// Null if the host has no room.
  void *allocate(size_t bytes);
  /// False if no allocation starts there.
  bool free(void *pointer);
  void clear();

  /// Where the card finds this byte, if it is mapped.
  std::optional<Address> translate(const void *pointer) const;
  /// The host must have waited for all work, which `finished` is.
  void giveToHost(const Clock &finished);
  void giveToCard(const Clock &finished);

private:
  struct Mapping {
    size_t bytes;
    Address address;
  };

  Memory &memory;
  std::map<std::byte *, Mapping, std::less<>> mappings;
  bool isWithHost = false;
};

} // namespace eve::sim
