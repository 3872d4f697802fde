// Deals numbered rows out to micro-batches and data ranks.
#pragma once

#include "runtime/data/BatchSource.h"

#include <functional>
#include <span>

namespace eve::runtime {

enum class RowOrder : uint8_t {
  /// Without end.
  Random,
  /// One after another, starting again at the end.
  Sequential,
  /// One after another. The last batch is filled with rows that are not scored.
  OnePass,
};

struct BatchOptions {
  int64_t rows = 1;
  int64_t length = 1;
  RowOrder order = RowOrder::Sequential;
  int64_t seed = 0;
  DataRank rank;
  /// Hears when the data starts to repeat, and each time after. Epochs count from 0.
  std::function<void(int64_t before, int64_t now)> onEpoch;

  // Only streams have a use for the rest.
  int64_t batchesInStep = 1;
  /// In documents.
  int64_t shuffleBuffer = 8192;
  /// 0 to go by the size of the data.
  int64_t lanes = 0;
};

/// Tells the position of a stream from that of a `Batcher`.
inline constexpr std::string_view kStreamPositionPrefix = "stream ";

/// What a row holds depends on its number alone. So the order is the same for any number of ranks,
/// and a position is one number.
class Batcher : public BatchSource {
public:
  bool next(Batch &batch) override;
  std::string getPosition() const final { return std::to_string(rowsTaken); }
  void seek(const std::string &position) final;
  void skip(int64_t batches) final { rowsTaken += batches * options.rank.count * options.rows; }

protected:
  /// One row of a batch, which starts as padding.
  struct Row {
    int64_t number;
    /// That of the first row of its batch.
    int64_t firstNumber;
    std::span<int32_t> tokens, targets;
    std::span<uint8_t> scored;
  };

  /// `name` is for messages.
  Batcher(BatchOptions options, int64_t rowsInPass, std::string name)
      : options(std::move(options)), rowsInPass(rowsInPass), name(std::move(name)) {}

  /// Returns the number of positions that are not padding.
  virtual int32_t fill(const Row &row) = 0;

  const BatchOptions options;
  const int64_t rowsInPass;

private:
  std::string name;
  /// By all ranks together.
  int64_t rowsTaken = 0;
};

} // namespace eve::runtime
