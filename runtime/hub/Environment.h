#pragma once

#include "runtime/support/File.h"

namespace eve::runtime::hub {

/// The variables of huggingface_hub, with its defaults.
struct Environment {
  /// With no slash at its end.
  std::string endpoint;
  /// Empty if there is none.
  std::string token;
  bool isOffline = false;
  bool showsProgress = true;
  /// The seconds for which a server may be silent.
  double queryTimeout = 0;
  double downloadTimeout = 0;
  /// Of one request, while no new byte arrives.
  int retries = 0;
  /// Empty for libcurl's own.
  std::string certificateFile;
  std::string certificateFolder;
};

/// Read when it is first needed.
const Environment &getEnvironment();
Path findCacheFolder();

} // namespace eve::runtime::hub
