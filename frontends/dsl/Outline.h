// What a model's files say before any of them runs. It covers every branch of an `if`.
#pragma once

#include "frontends/dsl/syntax/Ast.h"

#include <set>

namespace eve::dsl {

struct Outline {
  struct Text {
    std::string path, contents;
  };

  /// The model, and each file of the user's that it may import.
  std::vector<Text> files;
  std::set<std::string> consts, options;
  /// The consts that an `import ... with` changes.
  std::set<std::string> overridden;
  /// An importer's come first.
  std::vector<FlagRule> flagRules;
};

/// Throws the `Error` of a file that cannot be read or parsed, unless only a branch imports it.
Outline readOutline(llvm::StringRef path);

} // namespace eve::dsl
