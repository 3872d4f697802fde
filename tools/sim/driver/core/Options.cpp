#include "tools/sim/driver/core/Options.h"

#include <cstdlib>
#include <iomanip>
#include <sstream>

namespace eve::sim {

static constexpr const char *kVariable = "EVE_SIM_OPTIONS";

void Options::writeToEnvironment() const {
  std::ostringstream text;
  text << arch << ' ' << cards << ' ' << memoryBytes << ' ' << driverVersion << ' ' << ncclVersion
       << ' ' << seed << ' ' << printProfile << ' ' << std::quoted(profilePath);
  setenv(kVariable, text.str().c_str(), /*overwrite=*/1);
}

Options Options::readFromEnvironment() {
  Options options;
  if (const char *value = std::getenv(kVariable)) {
    std::istringstream text(value);
    text >> options.arch >> options.cards >> options.memoryBytes >> options.driverVersion >>
        options.ncclVersion >> options.seed >> options.printProfile >>
        std::quoted(options.profilePath);
  }
  return options;
}

} // namespace eve::sim
