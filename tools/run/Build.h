#pragma once

#include "tools/run/Cache.h"
#include "tools/run/Request.h"

namespace eve::run {

/// Its message is all that the compiler wrote, and is shown as it is.
struct CompileError : runtime::Error {
  using Error::Error;
};

/// The eve-compile beside this program.
Path findCompiler();

/// From the cache, after compiling it if need be. Of the processes that want it, one compiles.
/// `console` gets the compiler's warnings.
Path provideExecutable(const Request &request, const Cache &cache, Console &console);

/// Runs `file` in the place of this process, or returns with `errno` set.
void replaceProcess(const Path &file, const std::string &name, Words arguments);

} // namespace eve::run
