#include "runtime/data/Documents.h"

#include "runtime/data/Census.h"
#include "runtime/data/LaneSource.h"
#include "runtime/data/Windows.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace eve::runtime {
namespace {

Dataset::Identity identifyStream(const Collection &collection) {
  const Reading &reading = collection.reading;
  Dataset::Identity identity = identifyFiles(collection.sources.files);
  identity.fingerprint = checksumText(
      fmt::format("{} {} {}", identity.fingerprint, reading.textField, reading.rawTokenBytes));
  return identity;
}

class DocumentStream final : public Dataset {
public:
  DocumentStream(StreamRange range, Identity identity, int64_t length, Console &console)
      : range(std::move(range)), identity(std::move(identity)), length(length), console(console) {}

  Identity identify() override {
    getCensus();
    return identity;
  }

  std::vector<std::string> describeLosses() const override {
    const Census &found = getCensus();
    if (found.longDocuments == 0 || found.documents < 2)
      return {};
    return {fmt::format("Splitting {} of the {}{} of {} over several rows of {}, losing nothing",
                        formatCount(found.longDocuments), found.isExact ? "" : "first ",
                        formatCount(found.documents, "document"), range.name, formatCount(length))};
  }

  std::string describeRun(int64_t steps, int64_t rows, int64_t) const override {
    const Census &found = getCensus();
    return describePasses(steps, rows * length, std::max<int64_t>(found.tokens, 1), "token",
                          range.collection->sources.name) +
           (found.isExact ? "" : ", by an estimate from a sample");
  }

  int64_t countRows(int64_t) const override {
    if (!getCensus().isExact)
      census = takeCarefulCensus(range, length);
    return (census->tokens - 1) / length;
  }

  std::unique_ptr<Dataset> splitOff(double share) override {
    census.reset();
    return std::make_unique<DocumentStream>(splitStream(range, share), identity, length, console);
  }

  void keepFirst(int64_t targets, int64_t) override {
    mostRows = std::max<int64_t>(targets / length, 1);
  }

  std::unique_ptr<BatchSource> open(const BatchOptions &options) const override {
    return createLaneSource(range, options, mostRows, identity.fingerprint, console);
  }

private:
  /// Taking it checks all of small data, and the start of any.
  const Census &getCensus() const {
    if (!census)
      census = takeQuickCensus(range, length);
    range.collection->warnings.print(console);
    return *census;
  }

  StreamRange range;
  Identity identity;
  int64_t length;
  Console &console;
  int64_t mostRows = kNoEnd;
  mutable std::optional<Census> census;
};

} // namespace

std::unique_ptr<Dataset> openTokens(Sources sources, Reading reading, int64_t length,
                                    Console &console) {
  const Tokenizer *tokenizer = reading.tokenizer.get();
  if (std::ranges::all_of(sources.files,
                          [&](const SourceFile &file) { return Corpus::canRead(file, tokenizer); }))
    return createTokenStream(CorpusRange::getWhole(std::make_shared<Corpus>(
        sources.files, tokenizer, reading.vocabSize, console, reading.rawTokenBytes)));
  StreamRange range = StreamRange::getWhole(std::move(sources), std::move(reading));
  Dataset::Identity identity = identifyStream(*range.collection);
  return std::make_unique<DocumentStream>(std::move(range), std::move(identity), length, console);
}

} // namespace eve::runtime
