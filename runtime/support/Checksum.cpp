#include "runtime/support/Checksum.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace eve::runtime {

struct Checksum::State {
  XXH64_state_t hash;
};

Checksum::Checksum() : state(std::make_unique<State>()) { XXH64_reset(&state->hash, 0); }

Checksum::~Checksum() = default;

void Checksum::add(std::span<const std::byte> data) {
  XXH64_update(&state->hash, data.data(), data.size());
}

std::string Checksum::finish() const { return fmt::format("{:016x}", XXH64_digest(&state->hash)); }

std::string checksumText(std::string_view text) {
  Checksum checksum;
  checksum.add(std::as_bytes(std::span(text)));
  return checksum.finish();
}

std::string checksumFile(const Path &path) {
  File file = File::openToRead(path);
  Checksum checksum;
  for (int64_t offset = 0, size = file.getSize(); offset < size; offset += kChunkBytes) {
    std::string chunk = file.readText(offset, kChunkBytes);
    checksum.add(std::as_bytes(std::span(chunk)));
  }
  return checksum.finish();
}

} // namespace eve::runtime
