#include "runtime/tokenizer/Tokenizer.h"

#include "runtime/support/Error.h"
#include "runtime/tokenizer/Pipeline.h"
#include "runtime/tokenizer/formats/Formats.h"

#include <utility>

namespace eve::runtime {
namespace {

class ByteTokenizer final : public Tokenizer {
public:
  int32_t getSize() const override { return kByteIds; }
  int32_t getSeparator() const override { return 0; }

  size_t findCut(std::string_view text) const override { return text.size(); }
  std::string getFingerprint() const override { return std::string(kByteTokenizer); }

  void append(std::string_view text, bool startsDocument,
              std::vector<int32_t> &ids) const override {
    for (unsigned char byte : text)
      ids.push_back(byte);
  }

  std::string decode(int32_t id) const override {
    return id < kByteIds ? std::string(1, static_cast<char>(id)) : "";
  }
};

std::unique_ptr<Tokenizer> load(std::string_view name, const TokenizerOptions &options) {
  if (name != kByteTokenizer) {
    tokenizer::Recipe recipe = tokenizer::readRecipe(name, options);
    return withContext(name, [&] { return tokenizer::createPipeline(std::move(recipe)); });
  }
  if (!options.isEmpty())
    failUsage("the tokenizer `bytes` is fixed, so --add-tokens, --separator and --split-pattern do "
              "not apply to it");
  return std::make_unique<ByteTokenizer>();
}

} // namespace

std::vector<int32_t> Tokenizer::encode(std::string_view text) const {
  std::vector<int32_t> ids;
  append(text, /*startsDocument=*/true, ids);
  return ids;
}

std::string TextDecoder::add(int32_t id) {
  std::string bytes = tokenizer.decode(id);
  if (std::exchange(isAtStart, false) && tokenizer.addsLeadingSpace() && bytes.starts_with(' '))
    bytes.erase(0, 1);
  return repairer.add(bytes);
}

std::unique_ptr<Tokenizer> openTokenizer(std::string_view name, int64_t vocabSize,
                                         const TokenizerOptions &options) {
  std::unique_ptr<Tokenizer> tokenizer = load(name, options);
  if (tokenizer->getSize() > vocabSize)
    fail("the tokenizer `{}` has {} ids, but the model's vocabulary has only {}. Compile the model "
         "with a larger vocabulary",
         name, tokenizer->getSize(), vocabSize);
  return tokenizer;
}

} // namespace eve::runtime
