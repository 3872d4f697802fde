#pragma once

#include <string>
#include <vector>

namespace eve::run {

/// All of eve-run. `words` does not include the program's name. The model's executable takes the
/// place of this process, so it returns only for a failure or for help, with the exit status.
int compileAndRun(std::vector<std::string> words);

} // namespace eve::run
