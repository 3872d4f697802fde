#pragma once

#include "runtime/support/Blob.h"
#include "runtime/support/Console.h"

#include <vector>

namespace eve::runtime {

/// The files that a path, a folder or a glob stands for, in the order of their paths. Empty if
/// `source` is no glob and names nothing here, so that it may be an id on the hub.
std::vector<SourceFile> findLocalData(const std::string &source, Console &console);

} // namespace eve::runtime
