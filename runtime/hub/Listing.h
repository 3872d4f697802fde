// Which commit a revision stands for, and which files a commit has.
#pragma once

#include "runtime/hub/Id.h"
#include "runtime/support/Console.h"

#include <span>
#include <vector>

namespace eve::runtime::hub {

struct RemoteFile {
  std::string path;
  int64_t bytes = 0;
  /// Git's SHA-1. That of a large file is its pointer's.
  std::string blobId;
  /// Only large files have these.
  std::string sha256;
  std::string xetHash;

  /// Names the content.
  const std::string &getEtag() const { return sha256.empty() ? blobId : sha256; }
};

/// In the order of their paths.
using Listing = std::vector<RemoteFile>;

/// Gives `id` its commit, unless it has one. If the hub cannot say, the cache's last answer serves.
Id pin(Id id, Console &console);

/// All files of a pinned repository, from the cache if they have been listed before. Nothing if the
/// server has no listings, or cannot be reached while the cache has some files of the commit.
std::optional<Listing> listFiles(const Id &id, Console &console);
/// Asks for one file, without a listing.
std::optional<RemoteFile> probeFile(const Id &id, const std::string &path, Console &console);

std::span<const RemoteFile> findByPrefix(std::span<const RemoteFile> files,
                                         std::string_view prefix);
/// Null if there is none.
const RemoteFile *findFile(std::span<const RemoteFile> files, std::string_view path);

} // namespace eve::runtime::hub
