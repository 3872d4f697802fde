// What the weights that a command names say about the model that they belong to.
#pragma once

#include "tools/run/Flags.h"

#include <map>

namespace eve::run {

/// The compiler's flags that an executable does not know of itself, so --compiled-with tells it.
inline constexpr std::string_view kToldFlags[] = {"recompute", "memory"};

struct Origin {
  /// The file or folder for --config, if any.
  std::string config;
  /// Those of the run that made the weights.
  std::map<std::string, std::string> consts;
  /// Whether that run goes on.
  bool isResumed = false;
  /// The compiler's flags that the run had.
  Flags compiledWith;
};

/// Of --resume, or else of --init-from. What is wrong with either is left for the executable to
/// say.
Origin findOrigin(const Flags &flags, Console &console);

/// The file that `config` names, which a hub id downloads.
Path findConfigFile(const std::string &config, Console &console);

} // namespace eve::run
