#pragma once

#include "runtime/support/File.h"

#include <optional>

namespace eve::runtime {

/// A library that is opened at run time. It stays loaded, since it may have started threads.
class SharedLibrary {
public:
  /// A name without a folder is looked for on the loader's path.
  static std::optional<SharedLibrary> open(const Path &path);
  /// Why the last `open` failed.
  static std::string getError();

  /// Null if it has no such symbol.
  template <typename Function>
  Function *find(const char *symbol) const {
    return reinterpret_cast<Function *>(findAddress(symbol));
  }

private:
  explicit SharedLibrary(void *handle) : handle(handle) {}
  void *findAddress(const char *symbol) const;

  void *handle;
};

/// Where the toolkit, conda and pip keep NVIDIA's library `package`, such as "cublas", in that
/// order.
std::vector<Path> findLibraryFolders(std::string_view package);

} // namespace eve::runtime
