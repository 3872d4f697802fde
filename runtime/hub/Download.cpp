#include "runtime/hub/Download.h"

#include "runtime/hub/Cache.h"
#include "runtime/hub/Progress.h"
#include "runtime/hub/Protocol.h"
#include "runtime/hub/RangeReader.h"
#include "runtime/hub/Verifier.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace eve::runtime::hub {
namespace {

namespace fs = std::filesystem;

/// Small, since a process that is killed loses what it has not written.
constexpr int64_t kPieceBytes = 64 << 10;

/// -1 if there is no such file.
int64_t getSize(const Path &path) {
  std::error_code missing;
  return static_cast<int64_t>(fs::file_size(path, missing));
}

/// It writes by position, so that where a file system has no locks, two processes only repeat each
/// other.
class Writer {
public:
  explicit Writer(Path name)
      : path(std::move(name)),
        descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
    if (descriptor < 0)
      failOnPath("write", path, errno);
  }
  ~Writer() { close(descriptor); }
  Writer(const Writer &) = delete;
  Writer &operator=(const Writer &) = delete;

  void write(int64_t offset, std::span<const std::byte> data) {
    while (!data.empty()) {
      ssize_t done = pwrite(descriptor, data.data(), data.size(), offset);
      if (done < 0 && errno != EINTR)
        failOnPath("write", path, errno);
      offset += std::max<ssize_t>(done, 0);
      data = data.subspan(std::max<ssize_t>(done, 0));
    }
  }

  void sync() {
    if (fsync(descriptor) != 0)
      failOnPath("write", path, errno);
  }

private:
  Path path;
  int descriptor;
};

class Download {
public:
  Download(const Id &id, const RemoteFile &file, Console &console, bool showsProgress)
      : id(id), file(file), name(id.repository + "/" + file.path),
        patience("download " + name, console), progress(name, file.bytes, console, showsProgress) {}

  void run() {
    File lock = cache.lock(blob.filename(), patience,
                           [&] { progress.show(std::max<int64_t>(getSize(partial), 0)); });
    if (cache.has(file))
      return;
    if (getSize(blob) != file.bytes)
      fetchBlob();
    cache.link(file);
  }

private:
  void fetchBlob() {
    createFolders(blob.parent_path());
    std::error_code error;
    if (getSize(partial) > file.bytes)
      fs::remove(partial, error);
    checkSpace();
    // What an earlier process left may be damaged, and a single transfer may be.
    for (int tries = 1; !fillPartial(); ++tries) {
      std::string head = File::openToRead(partial).readText(0, kHeadBytes);
      fs::remove(partial, error);
      if (tries == 2)
        reportImpostor(head, "bytes whose hash is not the one that the hub lists", patience);
    }
    fs::rename(partial, blob, error);
    if (error && getSize(blob) != file.bytes)
      failOnPath("write", blob, error.value());
  }

  void checkSpace() const {
    int64_t needed = file.bytes - std::max<int64_t>(getSize(partial), 0);
    std::error_code unknown;
    fs::space_info space = fs::space(blob.parent_path(), unknown);
    if (!unknown && space.capacity > 0 && std::cmp_less(space.available, needed))
      fail("{} needs {} in {}, which has {} free. Free some, or set HF_HOME to a larger disk", name,
           formatBytes(needed), cache.getFolder().string(), formatBytes(space.available));
  }

  /// Returns whether the whole has the right hash.
  bool fillPartial() {
    Writer writer(partial);
    File earlier = File::openToRead(partial);
    int64_t kept = std::min(earlier.getSize(), file.bytes);
    RangeReader reader(id, file);
    Verifier verifier(file);
    std::vector<std::byte> buffer(kPieceBytes);
    for (int64_t offset = 0; offset < file.bytes;) {
      patience.check();
      progress.show(std::max(offset, kept));
      int64_t end = std::min(offset + kPieceBytes, offset < kept ? kept : file.bytes);
      std::span piece = std::span(buffer).first(end - offset);
      if (offset < kept) {
        earlier.read(offset, piece);
      } else {
        reader.read(offset, piece, file.bytes, patience);
        writer.write(offset, piece);
      }
      verifier.add(piece);
      offset = end;
    }
    writer.sync();
    return verifier.finish();
  }

  const Id &id;
  const RemoteFile &file;
  std::string name;
  Patience patience;
  Progress progress;
  Cache cache{id};
  Path blob = cache.getBlobPath(file);
  Path partial = Path(blob).concat(".incomplete");
};

} // namespace

Path download(const Id &id, const RemoteFile &file, Console &console, bool showsProgress) {
  Cache cache(id);
  if (!cache.has(file)) {
    requireOnline(Patience(fmt::format("download {}/{}", id.repository, file.path), console));
    Download(id, file, console, showsProgress).run();
  }
  return cache.getSnapshotPath(file.path);
}

} // namespace eve::runtime::hub
