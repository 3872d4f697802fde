#include "runtime/program/Selector.h"

#include <algorithm>
#include <charconv>

namespace eve::program {
namespace {

using Names = std::span<const std::string_view>;

constexpr char kPatternMark = '=';
constexpr std::string_view kVectors = "vectors", kMatrices = "matrices";
constexpr std::string_view kOr = "or", kExcept = "except";

enum class Match : uint8_t { None, Holder, Exact };

/// A range in braces stays whole.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    size_t end = text.find(separator, text.starts_with('{') ? text.find('}') : 0);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos)
      return parts;
    text.remove_prefix(end + 1);
  }
}

/// Adds to a dotted name.
void append(std::string &path, std::string_view names) {
  path.append(path.empty() || names.empty() ? "" : ".").append(names);
}

std::string join(Names names) {
  std::string path;
  for (std::string_view name : names)
    append(path, name);
  return path;
}

bool isRange(std::string_view part) { return part.starts_with('{') && part.ends_with('}'); }

bool isInRange(std::string_view range, std::string_view name) {
  auto parse = [](std::string_view text, int64_t &number) {
    auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  };
  range = range.substr(1, range.size() - 2);
  size_t dots = range.find("..");
  int64_t begin = 0, end = 0, number = 0;
  return dots != std::string_view::npos && parse(range.substr(0, dots), begin) &&
         parse(range.substr(dots + 2), end) && parse(name, number) && begin <= number &&
         number < end;
}

/// Matches one name, such as `q_proj`, against a pattern with no dot but a range's.
bool matchName(std::string_view part, std::string_view name,
               std::vector<std::string> *captured = nullptr) {
  auto keep = [&](std::string_view text) {
    if (captured)
      captured->emplace_back(text);
    return true;
  };
  if (isRange(part))
    return isInRange(part, name) && keep(name);
  if (part.find('*') == std::string_view::npos)
    return part == name;
  std::vector<std::string_view> literals = split(part, '*');
  std::string_view first = literals.front(), last = literals.back();
  if (name.size() < first.size() + last.size() || !name.starts_with(first) || !name.ends_with(last))
    return false;
  name = name.substr(first.size(), name.size() - first.size() - last.size());
  for (size_t index = 1; index + 1 < literals.size(); ++index) {
    size_t place = name.find(literals[index]);
    if (place == std::string_view::npos)
      return false;
    keep(name.substr(0, place));
    name.remove_prefix(place + literals[index].size());
  }
  return keep(name);
}

Match matchPath(Names parts, Names names) {
  // Element i says whether the pattern so far can match the first i names.
  std::vector<bool> reached(names.size() + 1);
  reached.front() = true;
  for (std::string_view part : parts) {
    if (part == "**") {
      std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
      continue;
    }
    for (size_t index = names.size(); index > 0; --index)
      reached[index] = reached[index - 1] && matchName(part, names[index - 1]);
    reached.front() = false;
  }
  if (reached.back())
    return Match::Exact;
  return std::count(reached.begin(), reached.end(), true) > 0 ? Match::Holder : Match::None;
}

std::vector<std::string_view> splitPattern(std::string_view pattern) {
  return split(pattern.ends_with('.') ? pattern.substr(0, pattern.size() - 1) : pattern, '.');
}

/// `kind` is the term that the shape fits, if any.
Match evaluate(std::span<const std::string> terms, std::span<const std::string> names,
               std::string_view kind) {
  std::vector<Match> stack;
  for (std::string_view term : terms) {
    if (term == kOr || term == kExcept) {
      Match right = stack.back();
      stack.pop_back();
      if (term == kOr)
        stack.back() = std::max(stack.back(), right);
      else if (right != Match::None)
        stack.back() = Match::None;
      continue;
    }
    Match &best = stack.emplace_back(term == kind ? Match::Exact : Match::None);
    if (term.starts_with(kPatternMark))
      for (const std::string &name : names)
        best = std::max(best, matchPath(splitPattern(term.substr(1)), split(name, '.')));
  }
  return stack.empty() ? Match::None : stack.back();
}

} // namespace

Selector Selector::pattern(std::string_view text) {
  return Selector({kPatternMark + std::string(text)});
}

Selector Selector::vectors() { return Selector({std::string(kVectors)}); }

Selector Selector::matrices() { return Selector({std::string(kMatrices)}); }

Selector Selector::anyOf(std::span<const Selector> parts) {
  std::vector<std::string> all;
  for (const Selector &part : parts) {
    bool joins = !all.empty() && !part.terms.empty();
    all.insert(all.end(), part.terms.begin(), part.terms.end());
    if (joins)
      all.emplace_back(kOr);
  }
  return Selector(std::move(all));
}

Selector Selector::except(const Selector &chosen, const Selector &excluded) {
  if (chosen.terms.empty() || excluded.terms.empty())
    return chosen;
  Selector both = anyOf({{chosen, excluded}});
  both.terms.back() = kExcept;
  return both;
}

bool Selector::picks(std::span<const std::string> names, std::span<const int64_t> shape) const {
  bool isVector = std::ranges::count_if(shape, [](int64_t size) { return size > 1; }) <= 1;
  return evaluate(terms, names, isVector ? kVectors : kMatrices) != Match::None;
}

bool Selector::picksModule(const std::string &name) const {
  return evaluate(terms, {&name, 1}, "") == Match::Exact;
}

std::vector<std::string> Selector::getPatterns() const {
  std::vector<std::string> patterns;
  std::vector<size_t> starts; // Of each operand's patterns.
  for (const std::string &term : terms) {
    if (term == kExcept)
      patterns.resize(starts.back());
    if (term == kOr || term == kExcept)
      starts.pop_back();
    else
      starts.push_back(patterns.size());
    if (term.starts_with(kPatternMark))
      patterns.push_back(term.substr(1));
  }
  return patterns;
}

std::optional<Captures> capture(std::string_view pattern, std::string_view name) {
  std::vector<std::string_view> allParts = splitPattern(pattern), allNames = split(name, '.');
  Names parts = allParts, names = allNames;
  if (matchPath(parts, names) == Match::None)
    return std::nullopt;
  Captures captures;
  for (; !parts.empty(); parts = parts.subspan(1)) {
    size_t taken = 1;
    if (parts.front() == "**") {
      for (taken = 0; matchPath(parts.subspan(1), names.subspan(taken)) == Match::None;)
        ++taken;
      captures.texts.push_back(join(names.first(taken)));
    } else {
      matchName(parts.front(), names.front(), &captures.texts);
    }
    names = names.subspan(taken);
  }
  captures.rest = join(names);
  return captures;
}

std::string substitute(std::string_view pattern, const Captures &captures) {
  std::string path;
  size_t next = 0;
  for (std::string_view part : splitPattern(pattern)) {
    std::string name;
    for (char letter : part == "**" ? "*" : part)
      name += letter == '*' ? captures.texts.at(next++) : std::string(1, letter);
    append(path, name);
  }
  append(path, captures.rest);
  return path;
}

size_t countWildcards(std::string_view pattern) {
  size_t count = 0;
  for (std::string_view part : splitPattern(pattern))
    count += part == "**" || isRange(part) ? 1 : std::ranges::count(part, '*');
  return count;
}

} // namespace eve::program
