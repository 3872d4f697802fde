#include "runtime/tokenizer/WordSplitter.h"

#include "runtime/tokenizer/Unicode.h"

namespace eve::runtime::tokenizer {
namespace {

using Behavior = SplitStep::Behavior;

/// Whether two neighbouring parts of a text, each a match or a gap, are one piece.
bool areJoined(Behavior behavior, bool isFirstMatch, bool isSecondMatch) {
  switch (behavior) {
  case Behavior::JoinsPrevious:
    return !isFirstMatch && isSecondMatch;
  case Behavior::JoinsNext:
    return isFirstMatch && !isSecondMatch;
  case Behavior::Contiguous:
    return isFirstMatch == isSecondMatch;
  default:
    return false;
  }
}

/// Calls `take(end, isMatch)` for each match and each gap between matches.
template <typename Action>
void findParts(const Pattern &pattern, std::string_view text, const Action &take) {
  std::string storage;
  text = disguise(text, storage);
  size_t done = 0;
  for (size_t from = 0; from < text.size();) {
    std::optional<Pattern::Match> match = pattern.find(text, from);
    if (!match || match->start == text.size())
      break;
    if (match->start > done)
      take(match->start, false);
    from = done = match->end;
    take(done, true);
    if (match->start == done)
      from += readFirst(text.substr(from)).bytes;
  }
  if (done < text.size())
    take(text.size(), false);
}

} // namespace

std::string replaceAll(std::string_view text, std::string_view replaced, std::string_view with) {
  std::string result;
  result.reserve(text.size());
  for (size_t at = 0; !replaced.empty() && (at = text.find(replaced)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + replaced.size());
  }
  result += text;
  return result;
}

WordSplitter::WordSplitter(const Recipe &recipe)
    : recipe(recipe), rawTokens(getAddedTokens(false)), normalizedTokens(getAddedTokens(true)) {
  for (const SplitStep &step : recipe.splitter)
    patterns.push_back(step.kind == SplitStep::Kind::Pattern ? std::optional<Pattern>(step.text)
                                                             : std::nullopt);
}

std::string WordSplitter::spell(const AddedToken &token) const {
  return token.isNormalized ? normalize(token.text, Start::Nothing) : token.text;
}

std::vector<AddedToken> WordSplitter::getAddedTokens(bool isNormalized) const {
  std::vector<AddedToken> tokens;
  for (AddedToken token : recipe.addedTokens) {
    if (token.isNormalized != isNormalized)
      continue;
    token.text = spell(token);
    tokens.push_back(std::move(token));
  }
  return tokens;
}

std::string WordSplitter::normalize(std::string_view given, Start start) const {
  std::string text(given);
  for (const NormalizerStep &step : recipe.normalizer) {
    if (step.kind == NormalizerStep::Kind::Replace)
      text = replaceAll(text, step.replaced, step.text);
    else if (step.kind == NormalizerStep::Kind::Unicode && !isAscii(text))
      text = normalizeUnicode(text, step.form);
    else if (step.kind == NormalizerStep::Kind::Prepend && start != Start::Cut && !text.empty())
      text.insert(0, step.text);
  }
  return text;
}

template <typename Action>
void WordSplitter::cutOut(const AddedTokenFinder &finder, std::string_view text, Start start,
                          WordSink &sink, const Action &takeRest) {
  size_t done = 0;
  for (auto found = finder.find(text, 0); found; found = finder.find(text, found->next)) {
    if (found->start > done)
      takeRest(text.substr(done, found->start - done), start);
    sink.addToken(found->id);
    done = found->end;
    start = Start::OtherPiece;
  }
  if (done < text.size())
    takeRest(text.substr(done), start);
}

void WordSplitter::split(std::string_view text, bool startsDocument, WordSink &sink) const {
  auto splitWords = [&](std::string_view piece, Start start) { runSteps(0, piece, start, sink); };
  auto splitNormalized = [&](std::string_view piece, Start start) {
    if (recipe.normalizer.empty())
      cutOut(normalizedTokens, piece, start, sink, splitWords);
    else
      cutOut(normalizedTokens, normalize(piece, start), start, sink, splitWords);
  };
  cutOut(rawTokens, text, startsDocument ? Start::Nothing : Start::Cut, sink, splitNormalized);
}

void WordSplitter::runSteps(size_t step, std::string_view text, Start start, WordSink &sink) const {
  if (step == patterns.size())
    sink.addWord(text);
  else if (patterns[step])
    runPattern(step, text, start, sink);
  else
    runPrefix(step, text, start, sink);
}

void WordSplitter::runPrefix(size_t step, std::string_view text, Start start,
                             WordSink &sink) const {
  const SplitStep &prefix = recipe.splitter[step];
  std::string marked = replaceAll(text, " ", prefix.text);
  bool isInScope = (prefix.scope == SplitStep::Scope::All && start != Start::Cut) ||
                   (prefix.scope == SplitStep::Scope::First && start == Start::Nothing);
  if (isInScope && !marked.starts_with(prefix.text))
    marked.insert(0, prefix.text);
  runSteps(step + 1, marked, start, sink);
}

void WordSplitter::runPattern(size_t step, std::string_view text, Start start,
                              WordSink &sink) const {
  const SplitStep &rule = recipe.splitter[step];
  // The piece that is being put together, and what its last part is.
  size_t first = 0, last = 0;
  bool wasMatch = false;
  auto finishPiece = [&] {
    if (last > first && !(wasMatch && rule.behavior == Behavior::Removed))
      runSteps(step + 1, text.substr(first, last - first), first == 0 ? start : Start::OtherPiece,
               sink);
    first = last;
  };
  findParts(*patterns[step], text, [&](size_t end, bool isMatch) {
    isMatch ^= rule.isInverted;
    if (!areJoined(rule.behavior, wasMatch, isMatch))
      finishPiece();
    last = end;
    wasMatch = isMatch;
  });
  finishPiece();
}

} // namespace eve::runtime::tokenizer
