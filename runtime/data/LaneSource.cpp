#include "runtime/data/LaneSource.h"

#include "runtime/data/Prefetcher.h"
#include "runtime/data/StreamPosition.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Error.h"

#include <bit>
#include <iostream>
#include <numeric>
#include <utility>

namespace eve::runtime {
namespace {

// The order depends on these, so they are part of the format of positions.
constexpr int64_t kMostLanes = 64;
constexpr int64_t kLeastLaneBytes = 512 << 20;
/// With fewer, some lanes would finish an epoch long before others.
constexpr int64_t kLeastSegmentsInLane = 4;
/// The windows of up to so many lanes share --shuffle-buffer.
constexpr int64_t kMostSharers = 16;
/// What each document of --shuffle-buffer adds to the windows.
constexpr int64_t kBytesPerDocument = 2 << 10, kTokensPerDocument = 128;
constexpr int64_t kLeastWindowBytes = 16 << 20;

/// What a rank keeps ready, to last while a window is read.
constexpr int64_t kTokensAhead = 1 << 20, kMostBatchesAhead = 1024;
/// Each needs room to decode a file and to tokenise, so a rank's lanes share them.
constexpr size_t kMostThreads = 2;

/// Also cuts `range` into segments for them.
int64_t planLanes(StreamRange &range, const BatchOptions &options) {
  if (options.order != RowOrder::Random)
    return 1;
  int64_t wanted = options.lanes;
  range.cutForShuffling(wanted > 1 ? wanted * kLeastSegmentsInLane : 1);
  int64_t segments = std::ssize(range.segments);
  if (wanted > segments)
    failUsage("--data-lanes {} needs as many parts of {}, which has {}: a compressed file or a row "
              "group cannot be cut. Lower it, or use more files",
              wanted, range.name, segments);
  if (wanted > 0)
    return wanted;
  int64_t most = std::min(range.countBytes() / kLeastLaneBytes, segments / kLeastSegmentsInLane);
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(most, 1, kMostLanes)));
}

std::string checksumPlan(const StreamRange &range, const BatchOptions &options, int64_t lanes,
                         const std::string &fingerprint) {
  const Segment &last = range.segments.back();
  std::string plan = fmt::format("{} {} {} {} {}", fingerprint, options.length,
                                 range.segments.size(), last.end.offset, last.extraTokens);
  if (options.order == RowOrder::Random)
    plan += fmt::format(" {} {} {}", options.seed, options.shuffleBuffer, lanes);
  return checksumText(plan);
}

/// One micro-batch of a lane.
struct Delivery {
  int64_t rows = 0;
  /// Those rows, each of `length + 1`. Empty if it is another rank's.
  std::vector<int32_t> tokens;
  Lane::Place after;
};

class LaneSource final : public BatchSource {
public:
  LaneSource(StreamRange given, const BatchOptions &options, int64_t mostRows,
             const std::string &fingerprint, Console &console)
      : range(std::move(given)), options(options), mostRows(mostRows), console(console),
        lanes(planLanes(range, options)), plan(checksumPlan(range, options, lanes, fingerprint)) {
    moveTo(getStart());
  }

  bool next(Batch &batch) override {
    if (!feeds)
      startFeeds();
    batch.clear(options.rows, options.length);
    bool hasRows = false;
    for (int64_t rank = 0; rank < options.rank.count; ++rank) {
      int64_t lane = (position.microBatches + rank) % lanes;
      if (!position.lanes.contains(lane))
        continue;
      Delivery delivery = feeds->take(lane);
      position.lanes[lane] = delivery.after;
      hasRows = hasRows || delivery.rows > 0;
      if (rank == options.rank.index)
        fill(batch, delivery);
    }
    position.microBatches += options.rank.count;
    printWarnings();
    if (int64_t before = std::exchange(epoch, findEpoch()); epoch > before && options.onEpoch)
      options.onEpoch(before, epoch);
    return hasRows;
  }

  std::string getPosition() const override { return position.format(); }

  std::string joinPositions(std::span<const std::string> positions) const override {
    std::optional<StreamPosition> joined = StreamPosition::parse(positions.front());
    if (!joined)
      return positions.front();
    for (const std::string &text : positions)
      joined->lanes.merge(StreamPosition::parse(text).value().lanes);
    return joined->format();
  }

  void seek(const std::string &text) override {
    std::optional<StreamPosition> saved = StreamPosition::parse(text);
    bool fits = saved && saved->plan == plan;
    if (!fits && !text.empty())
      console.warn(fmt::format("the run's place was in other data or another order, so {} is read "
                               "from its start",
                               range.name));
    moveTo(fits ? *saved : getStart());
  }

private:
  StreamPosition getStart() const {
    StreamPosition start{.plan = plan};
    for (int64_t lane = 0; lane < lanes; ++lane)
      start.lanes[lane] = createLane(lane)->tell();
    return start;
  }

  /// Ranks that lie a multiple of this apart read the same lanes.
  int64_t getStride() const { return std::gcd(lanes, options.rank.count); }

  /// Only the leader's console is heard, so the first rank of any other lanes speaks for itself.
  void printWarnings() {
    Console own(std::cerr, std::cerr);
    if (options.rank.index < getStride())
      range.collection->warnings.print(options.rank.index == 0 ? console : own);
  }

  /// Keeps only this rank's lanes.
  void moveTo(const StreamPosition &to) {
    feeds.reset();
    position = {plan, to.microBatches};
    int64_t stride = getStride();
    for (int64_t lane = (to.microBatches + options.rank.index) % stride; lane < lanes;
         lane += stride) {
      if (!to.lanes.contains(lane))
        fail("the saved position in the data lacks lane {}. Resume from another checkpoint", lane);
      position.lanes[lane] = to.lanes.at(lane);
    }
    epoch = findEpoch();
  }

  int64_t findEpoch() const {
    int64_t latest = 0;
    for (const auto &[lane, place] : position.lanes)
      latest = std::max(latest, place.start.epoch);
    return latest;
  }

  std::shared_ptr<Lane> createLane(int64_t lane) const {
    int64_t sharers = std::min(lanes, kMostSharers), buffer = options.shuffleBuffer;
    return std::make_shared<Lane>(
        range, options.length, options.order,
        Shuffling{.seed = options.seed,
                  .lane = lane,
                  .lanes = lanes,
                  .documents = buffer / sharers,
                  .bytes = std::max(buffer * kBytesPerDocument, kLeastWindowBytes) / sharers,
                  .tokens = buffer * kTokensPerDocument / sharers});
  }

  std::function<Delivery()> createProducer(int64_t number) const {
    std::shared_ptr<Lane> lane = createLane(number);
    lane->seek(position.lanes.at(number));
    int64_t base = position.microBatches;
    int64_t first = base + (number + lanes - base % lanes) % lanes;
    return [this, lane, base, next = first]() mutable {
      int64_t microBatch = std::exchange(next, next + lanes);
      return deliver(*lane, microBatch, (microBatch - base) % options.rank.count);
    };
  }

  void startFeeds() {
    Prefetcher<Delivery>::Producers producers;
    for (const auto &[lane, place] : position.lanes)
      producers[lane] = createProducer(lane);
    int64_t ahead = std::min(kTokensAhead / (options.rows * options.length), kMostBatchesAhead);
    ahead = std::max(ahead, 2 * options.batchesInStep);
    feeds.emplace(std::move(producers), std::max<int64_t>(ahead * options.rank.count / lanes, 2),
                  kMostThreads);
  }

  /// On one of the prefetcher's threads.
  Delivery deliver(Lane &lane, int64_t microBatch, int64_t rank) const {
    Delivery delivery;
    for (int64_t wanted = std::min(options.rows, mostRows - microBatch * options.rows);
         delivery.rows < wanted; ++delivery.rows) {
      std::span<const int32_t> row = lane.takeRow();
      if (row.empty())
        break;
      if (rank == options.rank.index)
        delivery.tokens.insert(delivery.tokens.end(), row.begin(), row.end());
    }
    delivery.after = lane.tell();
    return delivery;
  }

  void fill(Batch &batch, const Delivery &delivery) const {
    int64_t length = options.length;
    for (int64_t row = 0; row < delivery.rows; ++row) {
      auto tokens = delivery.tokens.begin() + row * (length + 1);
      std::copy_n(tokens, length, batch.tokens.begin() + row * length);
      std::copy_n(tokens + 1, length, batch.targets.begin() + row * length);
    }
    batch.length = delivery.rows * length;
    std::fill_n(batch.scored.begin(), batch.length, 1);
    std::fill_n(batch.lengths.begin(), delivery.rows, static_cast<int32_t>(length));
  }

  StreamRange range;
  const BatchOptions options;
  const int64_t mostRows;
  Console &console;
  const int64_t lanes;
  const std::string plan;
  /// Of what has been taken, in this rank's lanes.
  StreamPosition position;
  int64_t epoch = 0;
  /// By lane. They start with the first `next`, and are last because they use the rest.
  std::optional<Prefetcher<Delivery>> feeds;
};

} // namespace

std::unique_ptr<BatchSource> createLaneSource(StreamRange range, const BatchOptions &options,
                                              int64_t mostRows, const std::string &fingerprint,
                                              Console &console) {
  requireRow(range, options.length);
  return std::make_unique<LaneSource>(std::move(range), options, mostRows, fingerprint, console);
}

} // namespace eve::runtime
