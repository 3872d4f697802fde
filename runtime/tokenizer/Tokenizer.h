#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

/// Any number of threads may use one.
class Tokenizer {
public:
  virtual ~Tokenizer() = default;

  /// Its ids are below this.
  virtual int32_t getSize() const = 0;
  /// The id that stands between two documents.
  virtual int32_t getSeparator() const = 0;
  /// How much of `text`, whose rest is still to come, may be given to `append` now: ids do not
  /// change if a document is cut there. It may be 0.
  virtual size_t findCut(std::string_view text) const = 0;
  /// Adds the ids of a document, or of the part of one between two cuts.
  virtual void append(std::string_view text, bool startsDocument,
                      std::vector<int32_t> &ids) const = 0;
  /// Changes with anything that changes ids.
  virtual std::string getFingerprint() const = 0;
  /// May be part of a character.
  virtual std::string decode(int32_t id) const = 0;

  std::vector<int32_t> encode(std::string_view text) const;
};

inline constexpr std::string_view kByteTokenizer = "bytes";
inline constexpr int32_t kByteIds = 256;

/// `name` is the value of --tokenizer. Refuses one whose ids the model does not have.
std::unique_ptr<Tokenizer> openTokenizer(std::string_view name, int64_t vocabSize);

} // namespace eve::runtime
