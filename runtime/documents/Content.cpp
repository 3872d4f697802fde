#include "runtime/documents/Content.h"

#include "runtime/support/Error.h"
#include "runtime/support/Interrupt.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstring>

namespace eve::runtime {
namespace {

/// Reads start small, since one who has just jumped may want only a line, and then double.
constexpr int64_t kFirstReadBytes = 8 << 10;

} // namespace

Content::Content(const SourceFile &file, const DataKind &kind)
    : name(file.name), fileBytes(file.bytes), markBytes(kind.markBytes),
      compression(kind.compression), blob(file.open()) {
  restartAt(0);
  moveTo(0);
}

/// Empties the window, and puts it as near before `offset` as the file can be entered.
void Content::restartAt(int64_t offset) {
  readBytes = kFirstReadBytes;
  start = end = 0;
  undecoded = {};
  decoder = nullptr;
  if (offset == DocumentReader::kEnd) {
    fileOffset = fileBytes;
    produced = offset;
  } else if (compression == Compression::None) {
    produced = std::min(offset, fileBytes - markBytes);
    fileOffset = produced + markBytes;
  } else {
    fileOffset = 0;
    produced = -markBytes;
    decoder = Decoder::create(compression);
  }
}

/// `offset` is not before the buffer.
void Content::moveTo(int64_t offset) {
  for (start = end; produced < offset && extend(); start = end)
    checkInterrupt();
  start = end - std::max<int64_t>(produced - offset, 0);
}

size_t Content::readRaw(std::span<char> room) {
  int64_t bytes = std::min(readBytes, fileBytes - fileOffset);
  if (bytes > 0)
    blob->read(fileOffset, std::as_writable_bytes(room.first(bytes)));
  fileOffset += bytes;
  readBytes = std::min(2 * readBytes, kChunkBytes);
  return bytes;
}

size_t Content::readDecoded(std::span<char> room) {
  for (;;) {
    size_t bytes = withContext(name, [&] { return decoder->decode(undecoded, room); });
    if (bytes > 0)
      return bytes;
    if (!undecoded.empty())
      continue;
    if (fileOffset == fileBytes)
      break;
    compressed.resize(readBytes);
    undecoded = {compressed.data(), readRaw(compressed)};
  }
  if (!decoder->isWhole())
    fail("{} is cut short: its compressed data is not complete after {}. Download or write it "
         "again",
         name, formatCount(fileBytes, "byte"));
  return 0;
}

bool Content::extend() {
  if (start > 0) {
    std::memmove(buffer.data(), buffer.data() + start, end - start);
    end -= std::exchange(start, 0);
  }
  size_t wanted = readBytes;
  buffer.resize(std::max(buffer.size(), end + wanted));
  std::span room(buffer.data() + end, wanted);
  size_t bytes = decoder ? readDecoded(room) : readRaw(room);
  end += bytes;
  produced += static_cast<int64_t>(bytes);
  return bytes > 0;
}

std::string_view Content::peek(size_t bytes) {
  while (end - start < bytes && extend()) {
  }
  return getWindow().substr(0, bytes);
}

void Content::seek(int64_t offset) {
  bool isBehind = offset < produced - static_cast<int64_t>(end);
  bool canJump = compression == Compression::None || offset == DocumentReader::kEnd;
  if (isBehind || (canJump && offset > produced))
    restartAt(offset);
  moveTo(offset);
}

double Content::getShareRead() const {
  if (produced <= 0 || fileBytes == 0)
    return fileOffset == fileBytes ? 1 : 0;
  auto used = static_cast<double>(fileOffset - std::ssize(undecoded));
  return used / static_cast<double>(fileBytes) * static_cast<double>(tell()) /
         static_cast<double>(produced);
}

} // namespace eve::runtime
