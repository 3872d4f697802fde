#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace eve::runtime::tokenizer {

/// A regular expression.
class Pattern {
public:
  struct Match {
    size_t start;
    size_t end;
  };

  explicit Pattern(const std::string &expression);

  /// The first at or after `from`. `text` is what `disguise` gave.
  std::optional<Match> find(std::string_view text, size_t from) const;

  /// An expression that matches `text` itself.
  static std::string quote(std::string_view text);

private:
  std::shared_ptr<pcre2_real_code_8> code;
  bool isCompiled = false;
  bool isByteLevel;
};

} // namespace eve::runtime::tokenizer
