#include "runtime/data/RandomTokens.h"

#include "runtime/support/Error.h"
#include "runtime/support/Random.h"
#include "runtime/support/Text.h"

#include <filesystem>

namespace eve::runtime {
namespace {

/// What validation takes, unless --val-tokens says.
constexpr int64_t kPassTokens = 1 << 16;

class RandomSource final : public Batcher {
public:
  RandomSource(const BatchOptions &options, int64_t rowsInPass, int64_t vocabSize)
      : Batcher(options, rowsInPass, "random tokens"), vocabSize(vocabSize) {}

private:
  int32_t fill(const Row &row) override {
    // Rows for validation count down, so that no training run sees them.
    int64_t number = options.order == RowOrder::OnePass ? -1 - row.number : row.number;
    uint64_t key = drawBits(options.seed, RandomUse::Windows, number);
    auto draw = [&](int64_t index) {
      return static_cast<int32_t>(mixBits(key + index) % vocabSize);
    };
    for (int64_t index = 0; index < options.length; ++index) {
      row.tokens[index] = index == 0 ? draw(0) : row.targets[index - 1];
      row.targets[index] = draw(index + 1);
    }
    std::ranges::fill(row.scored, 1);
    return static_cast<int32_t>(options.length);
  }

  uint64_t vocabSize;
};

class RandomTokens final : public Dataset {
public:
  explicit RandomTokens(int64_t vocabSize) : vocabSize(vocabSize) {}

  Identity identify() override { return {.fingerprint = std::string(kRandomSource)}; }
  std::string describeRun(int64_t steps, int64_t rows, int64_t length) const override {
    return fmt::format("{} of {}", formatCount(steps, "step"),
                       formatCount(rows * length, "random token"));
  }
  int64_t countRows(int64_t) const override {
    failUsage("random tokens have no end, so --epochs means nothing. Pass --max-steps or --tokens");
  }
  std::unique_ptr<Dataset> splitOff(double) override { return createRandomTokens(vocabSize); }
  void keepFirst(int64_t targets, int64_t) override { passTokens = targets; }
  std::unique_ptr<BatchSource> open(const BatchOptions &options) const override {
    int64_t rows = options.order == RowOrder::OnePass
                       ? std::max<int64_t>(passTokens / options.length, 1)
                       : INT64_MAX;
    return std::make_unique<RandomSource>(options, rows, vocabSize);
  }

private:
  int64_t vocabSize;
  int64_t passTokens = kPassTokens;
};

} // namespace

bool isRandomSource(const std::string &name) {
  return name == kRandomSource && !std::filesystem::exists(name);
}

std::unique_ptr<Dataset> createRandomTokens(int64_t vocabSize) {
  return std::make_unique<RandomTokens>(vocabSize);
}

} // namespace eve::runtime
