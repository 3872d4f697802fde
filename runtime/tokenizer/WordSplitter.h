#pragma once

#include "runtime/tokenizer/AddedTokens.h"
#include "runtime/tokenizer/Pattern.h"

namespace eve::runtime::tokenizer {

/// Takes what a text is made of, in order.
class WordSink {
public:
  virtual ~WordSink() = default;

  virtual void addToken(int32_t id) = 0;
  /// `word` is not empty.
  virtual void addWord(std::string_view word) = 0;
};

/// Cuts the added tokens out of a text, normalizes the rest, and splits that into words.
class WordSplitter {
public:
  /// `recipe` must outlive it.
  explicit WordSplitter(const Recipe &recipe);

  void split(std::string_view text, bool startsDocument, WordSink &sink) const;
  /// The text that it looks for.
  std::string spell(const AddedToken &token) const;

private:
  /// What lies before a piece of text.
  enum class Start : uint8_t {
    Nothing,
    /// The part of the same piece that came before a cut.
    Cut,
    OtherPiece,
  };

  std::string normalize(std::string_view text, Start start) const;
  std::vector<AddedToken> getAddedTokens(bool isNormalized) const;

  template <typename Action>
  static void cutOut(const AddedTokenFinder &finder, std::string_view text, Start start,
                     WordSink &sink, const Action &takeRest);

  /// These run the steps from `step` on.
  void runSteps(size_t step, std::string_view text, Start start, WordSink &sink) const;
  void runPrefix(size_t step, std::string_view text, Start start, WordSink &sink) const;
  void runPattern(size_t step, std::string_view text, Start start, WordSink &sink) const;

  const Recipe &recipe;
  AddedTokenFinder rawTokens;
  AddedTokenFinder normalizedTokens;
  /// By step.
  std::vector<std::optional<Pattern>> patterns;
};

std::string replaceAll(std::string_view text, std::string_view replaced, std::string_view with);

} // namespace eve::runtime::tokenizer
