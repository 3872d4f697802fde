#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace eve::runtime::tokenizer {

/// A hash table whose keys are two numbers, neither negative. A look-up reads one cache line.
template <typename Value>
class PairMap {
public:
  /// It holds at most `capacity` pairs.
  explicit PairMap(size_t capacity)
      : slots(std::bit_ceil(2 * capacity + 2)), shift(64 - std::countr_zero(slots.size())) {}

  /// Adds the pair if need be.
  Value &at(int32_t left, int32_t right) {
    uint64_t key = makeKey(left, right);
    Slot &slot = slots[findSlot(key)];
    slot.key = key;
    return slot.value;
  }

  const Value *find(int32_t left, int32_t right) const {
    const Slot &slot = slots[findSlot(makeKey(left, right))];
    return slot.key == kFree ? nullptr : &slot.value;
  }

private:
  static constexpr uint64_t kFree = UINT64_MAX;
  struct Slot {
    uint64_t key = kFree;
    Value value{};
  };

  static uint64_t makeKey(uint32_t left, uint32_t right) { return uint64_t{left} << 32 | right; }

  size_t findSlot(uint64_t key) const {
    size_t index = (key ^ key >> 21) * 0x9e3779b97f4a7c15 >> shift;
    while (slots[index].key != key && slots[index].key != kFree)
      index = (index + 1) & (slots.size() - 1);
    return index;
  }

  std::vector<Slot> slots;
  int shift;
};

} // namespace eve::runtime::tokenizer
