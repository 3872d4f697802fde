#include "runtime/hub/RemoteBlob.h"

#include "runtime/hub/Protocol.h"
#include "runtime/hub/RangeReader.h"
#include "runtime/hub/Verifier.h"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <list>

namespace eve::runtime::hub {
namespace {

constexpr int64_t kBlockBytes = 128 << 10;
constexpr size_t kMostBlocks = 16;
/// A jump asks for no more than it needs. Each request that carries on from the last is larger.
constexpr int64_t kGrowth = 8;
constexpr int64_t kLongestRequest = 64 << 20;
/// After a signal, a healthy server may still supply the step that is under way.
constexpr double kGraceSeconds = 2;

class RemoteBlob final : public Blob {
public:
  RemoteBlob(const Id &id, const RemoteFile &file)
      : task(fmt::format("read {}/{}", id.repository, file.path)), bytes(file.bytes),
        reader(id, file), verifier(file) {}

  void read(int64_t offset, std::span<std::byte> data) override {
    int64_t end = offset + std::ssize(data);
    if (offset < 0 || end > bytes)
      fail("cannot {}: it has no byte {}", task, std::max(offset, bytes));
    Patience patience(task, console, kGraceSeconds);
    while (offset < end) {
      const Block &block = findBlock(offset - offset % kBlockBytes, end, patience);
      int64_t count = std::min(end, block.start + kBlockBytes) - offset;
      std::memcpy(data.data(), block.data.data() + (offset - block.start), count);
      data = data.subspan(count);
      offset += count;
    }
  }

private:
  struct Block {
    int64_t start;
    std::vector<std::byte> data;
  };

  const Block &findBlock(int64_t start, int64_t neededEnd, Patience &patience) {
    if (auto found = std::ranges::find(blocks, start, &Block::start); found != blocks.end()) {
      blocks.splice(blocks.begin(), blocks, found);
      return blocks.front();
    }
    if (!reader.isNear(start))
      planRequest(start, neededEnd);
    if (blocks.size() == kMostBlocks)
      blocks.pop_back();
    Block block{start, std::vector<std::byte>(std::min(kBlockBytes, bytes - start))};
    reader.read(start, block.data, requestEnd, patience);
    verify(block, patience);
    return blocks.emplace_front(std::move(block));
  }

  void planRequest(int64_t start, int64_t neededEnd) {
    bool carriesOn = start >= requestEnd && start - requestEnd <= RangeReader::kMostSkippedBytes;
    int64_t needed = (neededEnd - start + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    int64_t ahead = carriesOn ? std::min(requestBytes * kGrowth, kLongestRequest) : 0;
    requestBytes = std::max(needed, ahead);
    requestEnd = std::min(start + requestBytes, bytes);
  }

  void verify(const Block &block, const Patience &patience) {
    if (block.start == hashedBytes) {
      verifier.add(block.data);
      hashedBytes += std::ssize(block.data);
      isDamaged = hashedBytes == bytes && !verifier.finish();
    }
    if (isDamaged)
      reportImpostor("", "bytes whose hash is not the one that the hub lists", patience);
  }

  std::string task;
  int64_t bytes;
  Console console = getReadersConsole();
  RangeReader reader;
  int64_t requestBytes = 0;
  int64_t requestEnd = 0;
  /// The last one used is first.
  std::list<Block> blocks;
  Verifier verifier;
  int64_t hashedBytes = 0;
  bool isDamaged = false;
};

} // namespace

std::unique_ptr<Blob> openRemoteBlob(const Id &id, const RemoteFile &file) {
  return std::make_unique<RemoteBlob>(id, file);
}

Console getReadersConsole() { return {std::cerr, std::cerr}; }

} // namespace eve::runtime::hub
