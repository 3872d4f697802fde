#pragma once

#include "tools/run/Flags.h"

namespace eve::run {

/// A command line, shared out between the compiler and the executable.
struct Request {
  std::string model;
  /// Empty if there is none.
  std::string config;
  /// The compiler's flags that decide what the model's text means, and those that decide the rest.
  Words defines, compilerFlags;
  /// The command and its flags.
  Words arguments;
  /// Whether the compiler's own output is all that is wanted.
  bool onlyCompiles = false;
  /// Whether compiling has an effect that no cache has.
  bool mustCompile = false;

  Words getCompilerWords() const;
};

/// `words` follow the model. `launched` is the size of the job that a launcher started, or 1.
Request makeRequest(const std::string &model, Words words, int64_t launched, Console &console);

} // namespace eve::run
