#include "runtime/support/Blob.h"

namespace eve::runtime {
namespace {

class LocalBlob final : public Blob {
public:
  explicit LocalBlob(const Path &path) : file(File::openToRead(path)) {}

  void read(int64_t offset, std::span<std::byte> data) override { file.read(offset, data); }

private:
  File file;
};

} // namespace

SourceFile findLocalFile(const Path &path) {
  return {.name = path.string(),
          .bytes = File::openToRead(path).getSize(),
          .path = path,
          .open = [path] { return std::make_unique<LocalBlob>(path); }};
}

} // namespace eve::runtime
