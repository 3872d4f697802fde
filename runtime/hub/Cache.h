#pragma once

#include "runtime/hub/Listing.h"
#include "runtime/support/File.h"

namespace eve::runtime::hub {

class Patience;

/// One commit of one repository, in the cache that huggingface_hub keeps. Everything in it appears
/// whole, by a rename, so only a writer needs a lock.
class Cache {
public:
  explicit Cache(Id id);

  const Path &getFolder() const { return folder; }
  /// Where users find a file or folder of the commit.
  Path getSnapshotPath(const std::string &path) const;
  /// Where the content is.
  Path getBlobPath(const RemoteFile &file) const;

  bool isWritable() const;
  bool has(const RemoteFile &file) const;
  /// The files of the commit that are here.
  Listing listSnapshot() const;
  /// Puts a file whose blob is whole into the snapshot.
  void link(const RemoteFile &file) const;

  /// The commit of the id's revision when it was last looked up, or empty.
  std::string readRef() const;
  /// Empty if there is none.
  std::string readTree() const;
  bool isKnownMissing(const std::string &path) const;

  // These only save later requests, so a cache that is read-only does not fail them.

  void writeRef() const;
  void writeTree(std::string_view text) const;
  void noteMissing(const std::string &path) const;

  /// Lasts as long as the result, or the process. It calls `onWait` while another has the lock.
  File lock(const std::string &name, const Patience &patience,
            const std::function<void()> &onWait) const;

private:
  Id id;
  Path folder;
};

} // namespace eve::runtime::hub
