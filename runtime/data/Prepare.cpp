#include "runtime/data/Prepare.h"

#include "runtime/data/Segments.h"
#include "runtime/data/TokenFile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Interrupt.h"
#include "runtime/support/Text.h"

#include <cstring>
#include <deque>
#include <fstream>
#include <future>
#include <utility>

namespace eve::runtime {
namespace {

/// Of text, for one thread at a time.
constexpr int64_t kTaskBytes = 1 << 20;
constexpr int64_t kNarrowIds = 1 << 16;

bool isBin(const Path &path) { return toLowerCase(path.extension().string()) == ".bin"; }

std::vector<int32_t> tokenizeAll(const std::vector<Passage> &passages, const Reading &reading) {
  std::vector<int32_t> all, tokens;
  for (const Passage &passage : passages) {
    passage.tokenize(reading, tokens);
    all.insert(all.end(), tokens.begin(), tokens.end());
  }
  return all;
}

/// Calls `take` with all tokens, in order.
void tokenizeInParallel(const StreamRange &range, int threads,
                        const std::function<void(std::span<const int32_t>)> &take) {
  const Collection &collection = *range.collection;
  std::deque<std::future<std::vector<int32_t>>> running;
  std::vector<Passage> task;
  int64_t taskBytes = 0, leadingTokens = range.leadingTokens;
  auto launch = [&](int64_t mostLeftRunning) {
    checkInterrupt();
    running.push_back(std::async(threads > 1 ? std::launch::async : std::launch::deferred,
                                 tokenizeAll, std::exchange(task, {}),
                                 std::cref(collection.reading)));
    taskBytes = 0;
    for (; std::ssize(running) > mostLeftRunning; running.pop_front())
      take(running.front().get());
  };
  for (const Segment &segment : range.segments) {
    SegmentReader reader(collection, segment);
    while (std::optional<Passage> passage = reader.next()) {
      passage->firstToken = std::exchange(leadingTokens, 0);
      taskBytes += passage->getBytes();
      task.push_back(std::move(*passage));
      if (taskBytes >= kTaskBytes)
        launch(threads - 1);
    }
  }
  launch(0);
}

/// `offset` is that of the first of `tokens` in the file.
std::string narrow(std::span<const int32_t> tokens, int64_t tokenBytes, int64_t offset) {
  std::string bytes(tokens.size() * tokenBytes, '\0');
  for (int64_t index = 0; index < std::ssize(tokens); ++index) {
    if (tokenBytes == 2 && tokens[index] >= kNarrowIds)
      fail("the token at offset {} has id {}, and a 16-bit file holds ids up to {}. Pass --format "
           "shard32",
           offset + index, tokens[index], kNarrowIds - 1);
    std::memcpy(&bytes[index * tokenBytes], &tokens[index], tokenBytes);
  }
  return bytes;
}

void overwriteStart(const Path &path, std::string_view bytes) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  if (!(file << bytes << std::flush))
    failOnPath("write", path, errno);
}

void checkOutput(const Sources &sources, const Path &path, TokenLayout layout) {
  if (!layout.hasHeader && !isBin(path))
    failUsage("{} would be read as text, since only a .bin may have no header. Give it that "
              "extension, or leave out --format",
              path.string());
  std::error_code unknown;
  if (is_directory(path, unknown))
    failUsage("{} is a folder. Name a file to write, such as {}", path.string(),
              (path / "train.bin").string());
  for (const SourceFile &file : sources.files)
    if (equivalent(file.path, path, unknown))
      failUsage("{} is one of the sources. Write to another file", path.string());
}

} // namespace

TokenLayout TokenLayout::choose(const Path &path, const Tokenizer *tokenizer) {
  bool isWide = tokenizer && tokenizer->getSize() > kNarrowIds;
  return {isWide || !isBin(path), isWide ? 4 : 2};
}

std::string TokenLayout::describe() const {
  return fmt::format("{} uint{}", hasHeader ? "an llm.c shard of" : "raw", 8 * tokenBytes);
}

int64_t prepareTokens(Sources sources, Reading reading, const Path &path, TokenLayout layout,
                      int threads, Console &console) {
  checkOutput(sources, path, layout);
  StreamRange range = StreamRange::getWhole(std::move(sources), std::move(reading));
  createFolders(absolute(path).parent_path());
  int64_t count = 0;
  publish(path, [&](const Path &partial) {
    File file = File::create(partial);
    if (layout.hasHeader)
      file.write(formatShardHeader(layout.tokenBytes, 0));
    tokenizeInParallel(range, threads, [&](std::span<const int32_t> tokens) {
      file.write(narrow(tokens, layout.tokenBytes, count));
      count += std::ssize(tokens);
      if (layout.hasHeader && count > INT32_MAX)
        fail("an llm.c shard holds at most {}. Pass --format uint{} with a .bin, or prepare the "
             "sources in parts",
             formatCount(INT32_MAX, "token"), 8 * layout.tokenBytes);
      range.collection->warnings.print(console);
      console.showStatus(formatCount(count, "token"));
    });
    if (layout.hasHeader)
      overwriteStart(partial, formatShardHeader(layout.tokenBytes, static_cast<int32_t>(count)));
    file.sync();
  });
  return count;
}

} // namespace eve::runtime
