// Picks tensors by their names and shapes: a model's when compiling, and a file's when running.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace eve::program {

class Selector {
public:
  /// Patterns and operators, in postfix order. None picks nothing.
  explicit Selector(std::vector<std::string> terms = {}) : terms(std::move(terms)) {}

  /// `*` stays within a name, `**` is any number of names, `{2..5}` is a number in that range, and
  /// a module stands for all that it holds.
  static Selector pattern(std::string_view text);
  /// Tensors with at most one dimension longer than 1.
  static Selector vectors();
  static Selector matrices();
  static Selector anyOf(std::span<const Selector> parts);
  static Selector except(const Selector &chosen, const Selector &excluded);

  /// A pattern picks a tied tensor by any of its `names`.
  bool picks(std::span<const std::string> names, std::span<const int64_t> shape) const;
  /// Only a pattern that excludes it may name a module that holds it.
  bool picksModule(const std::string &name) const;

  /// The patterns that choose, rather than exclude. Each had better match something.
  std::vector<std::string> getPatterns() const;
  const std::vector<std::string> &getTerms() const { return terms; }

private:
  std::vector<std::string> terms;
};

/// What the wildcards and ranges of a pattern stood for.
struct Captures {
  std::vector<std::string> texts;
  /// The names after those that the pattern covered.
  std::string rest;
};

/// Each `**` takes as few names as it can.
std::optional<Captures> capture(std::string_view pattern, std::string_view name);
/// Puts the first of `captures` in the place of the wildcards.
std::string substitute(std::string_view pattern, const Captures &captures);
/// A range counts as one.
size_t countWildcards(std::string_view pattern);

} // namespace eve::program
