#include "runtime/support/SharedLibrary.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace eve::runtime {
namespace {

/// A relative folder is passed over: code must not be loaded from wherever the user happens to be.
void addFromEnvironment(const char *variable, const Path &below, std::vector<Path> &folders) {
  const char *value = std::getenv(variable);
  std::istringstream list(value ? value : "");
  for (std::string folder; std::getline(list, folder, ':');)
    if (folder.starts_with('/'))
      folders.push_back((folder / below).lexically_normal());
}

/// The highest name first.
std::vector<Path> listChildren(const Path &folder, std::string_view prefix) {
  std::vector<Path> children;
  std::error_code unreadable;
  for (const auto &child : std::filesystem::directory_iterator(folder, unreadable))
    if (child.path().filename().string().starts_with(prefix))
      children.push_back(child.path());
  std::ranges::sort(children, std::greater<>());
  return children;
}

/// The folders in which Python may be installed, the active environment first.
std::vector<Path> findPythonPrefixes() {
  std::vector<Path> prefixes;
  addFromEnvironment("VIRTUAL_ENV", ".", prefixes);
  addFromEnvironment("CONDA_PREFIX", ".", prefixes);
  addFromEnvironment("PATH", "..", prefixes);
  addFromEnvironment("HOME", ".local", prefixes);
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr"});
  return prefixes;
}

} // namespace

std::optional<SharedLibrary> SharedLibrary::open(const Path &path) {
  if (void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
    return SharedLibrary(handle);
  return std::nullopt;
}

std::string SharedLibrary::getError() {
  const char *error = dlerror();
  return error ? error : "";
}

void *SharedLibrary::findAddress(const char *symbol) const { return dlsym(handle, symbol); }

std::vector<Path> findLibraryFolders(std::string_view package) {
  std::vector<Path> folders;
  addFromEnvironment("CUDA_HOME", "lib64", folders);
  addFromEnvironment("CUDA_PATH", "lib64", folders);
  folders.emplace_back("/usr/local/cuda/lib64");
  for (const Path &toolkit : listChildren("/usr/local", "cuda-"))
    folders.push_back(toolkit / "lib64");
  addFromEnvironment("CONDA_PREFIX", "lib", folders);
  for (const Path &prefix : findPythonPrefixes()) {
    for (const Path &python : listChildren(prefix / "lib", "python3")) {
      for (const char *packages : {"site-packages", "dist-packages"}) {
        // The wheels of CUDA 13 share one folder, and those of CUDA 12 have one each.
        folders.push_back(python / packages / "nvidia/cu13/lib");
        folders.push_back(python / packages / "nvidia" / package / "lib");
      }
    }
  }
  std::erase_if(folders, [](const Path &folder) {
    std::error_code unreadable;
    return !is_directory(folder, unreadable);
  });
  return folders;
}

} // namespace eve::runtime
