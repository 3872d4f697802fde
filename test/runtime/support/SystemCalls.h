// Lets a test watch and fail the calls by which the runtime changes files. The linker routes them
// here.
#pragma once

#include <functional>
#include <string>

namespace eve::test {

/// If set, it is called before each `write`, `fsync` and `rename`, with the call's name and the
/// file's path. It returns the errno with which the call should fail, or 0. Saves call it
/// from threads of their own.
extern std::function<int(std::string_view call, const std::string &path)> onSystemCall;

} // namespace eve::test
