#include "runtime/data/Windows.h"

#include "runtime/data/Sources.h"
#include "runtime/support/Error.h"
#include "runtime/support/Random.h"
#include "runtime/support/Text.h"

namespace eve::runtime {
namespace {

int64_t countWindows(const CorpusRange &range, int64_t length) { return (range.size - 1) / length; }

class WindowSource final : public Batcher {
public:
  WindowSource(CorpusRange tokens, const BatchOptions &options)
      : Batcher(options, countWindows(tokens, options.length), tokens.name),
        range(std::move(tokens)), window(options.length + 1) {}

private:
  int32_t fill(const Row &row) override {
    range.corpus->read(range.start + locate(row.number), window);
    std::copy(window.begin(), window.end() - 1, row.tokens.begin());
    std::copy(window.begin() + 1, window.end(), row.targets.begin());
    std::ranges::fill(row.scored, 1);
    return static_cast<int32_t>(options.length);
  }

  int64_t locate(int64_t row) const {
    if (options.order != RowOrder::Random)
      return row % rowsInPass * options.length;
    uint64_t offsets = range.size - options.length;
    return static_cast<int64_t>(drawBits(options.seed, RandomUse::Windows, row) % offsets);
  }

  CorpusRange range;
  std::vector<int32_t> window;
};

class TokenStream final : public Dataset {
public:
  explicit TokenStream(CorpusRange range) : range(std::move(range)) {}

  Identity identify() override {
    return {range.corpus->getSize(), range.corpus->takeFingerprint(),
            identifyFiles(range.corpus->getFiles()).parts};
  }
  std::string describeRun(int64_t steps, int64_t rows, int64_t length) const override {
    return describePasses(steps, rows * length, range.size, "token", range.corpus->getName());
  }
  int64_t countRows(int64_t length) const override { return countWindows(range, length); }
  std::unique_ptr<Dataset> splitOff(double share) override {
    return createTokenStream(range.splitOff(share));
  }
  void keepFirst(int64_t targets, int64_t length) override {
    range.size = std::min(range.size, std::max(targets, length) + 1);
  }
  std::unique_ptr<BatchSource> open(const BatchOptions &options) const override {
    return createWindowSource(range, options);
  }

private:
  CorpusRange range;
};

} // namespace

CorpusRange CorpusRange::getWhole(std::shared_ptr<Corpus> corpus) {
  int64_t size = corpus->getSize();
  std::string name = corpus->getName();
  return {std::move(corpus), 0, size, name};
}

std::unique_ptr<Dataset> createTokenStream(CorpusRange range) {
  return std::make_unique<TokenStream>(std::move(range));
}

void requireRow(std::string_view name, int64_t tokens, int64_t length) {
  if (tokens <= length)
    fail("{} has {}, but one row needs {} (the block size, and one more target). Use more data, or "
         "compile the model with a smaller block size",
         name, formatCount(tokens, "token"), formatCount(length + 1));
}

std::unique_ptr<BatchSource> createWindowSource(CorpusRange range, const BatchOptions &options) {
  requireRow(range.name, range.size, options.length);
  return std::make_unique<WindowSource>(std::move(range), options);
}

} // namespace eve::runtime
