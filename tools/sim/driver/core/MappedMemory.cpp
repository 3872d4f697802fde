#include "tools/sim/driver/core/MappedMemory.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

namespace eve::sim {

void *MappedMemory::allocate(size_t bytes) {
  void *pointer = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pointer == MAP_FAILED)
    return nullptr;
  std::memset(pointer, 0xff, bytes);
  if (!isWithHost)
    mprotect(pointer, bytes, PROT_NONE);
  mappings[static_cast<std::byte *>(pointer)] = {bytes, memory.allocate(bytes)};
  return pointer;
}

bool MappedMemory::free(void *pointer) {
  auto found = mappings.find(static_cast<std::byte *>(pointer));
  if (found == mappings.end())
    return false;
  munmap(pointer, found->second.bytes);
  memory.free(found->second.address);
  mappings.erase(found);
  return true;
}

void MappedMemory::clear() {
  while (!mappings.empty())
    free(mappings.begin()->first);
}

std::optional<Address> MappedMemory::translate(const void *pointer) const {
  const auto *byte = static_cast<const std::byte *>(pointer);
  auto next = mappings.upper_bound(byte);
  if (next == mappings.begin())
    return std::nullopt;
  const auto &[start, mapping] = *std::prev(next);
  size_t offset = byte - start;
  return offset < mapping.bytes ? std::optional(mapping.address + offset) : std::nullopt;
}

void MappedMemory::giveToHost(const Clock &finished) {
  if (std::exchange(isWithHost, true))
    return;
  memory.begin({"the host", 0, finished});
  for (const auto &[start, mapping] : mappings) {
    mprotect(start, mapping.bytes, PROT_READ | PROT_WRITE);
    memory.read(mapping.address, {start, mapping.bytes}, Memory::IfUnwritten::Allow);
  }
}

void MappedMemory::giveToCard(const Clock &finished) {
  if (!std::exchange(isWithHost, false))
    return;
  memory.begin({"the host", 0, finished});
  for (const auto &[start, mapping] : mappings) {
    memory.write(mapping.address, {start, mapping.bytes});
    mprotect(start, mapping.bytes, PROT_NONE);
  }
}

} // namespace eve::sim
