#include "runtime/tokenizer/Tokenizer.h"

#include "runtime/support/Error.h"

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

  std::string decode(int32_t id) const override { return {static_cast<char>(id)}; }
};

} // namespace

std::vector<int32_t> Tokenizer::encode(std::string_view text) const {
  std::vector<int32_t> ids;
  append(text, /*startsDocument=*/true, ids);
  return ids;
}

std::unique_ptr<Tokenizer> openTokenizer(std::string_view name, int64_t vocabSize) {
  if (name != kByteTokenizer)
    failUsage("--tokenizer {}: this version has only the tokenizer `bytes`. For another, write "
              "its ids to a .bin file of uint16 and pass that as --data",
              name);
  auto tokenizer = std::make_unique<ByteTokenizer>();
  if (tokenizer->getSize() > vocabSize)
    fail("the tokenizer `{}` has {} ids, but the model's vocabulary has only {}. Compile the model "
         "with a larger vocabulary",
         name, tokenizer->getSize(), vocabSize);
  return tokenizer;
}

} // namespace eve::runtime
