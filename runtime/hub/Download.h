#pragma once

#include "runtime/hub/Listing.h"
#include "runtime/support/File.h"

namespace eve::runtime::hub {

/// Brings a file of a pinned repository into the cache, unless it is there, and returns its path.
/// It goes on from where an earlier process was stopped.
Path download(const Id &id, const RemoteFile &file, Console &console, bool showsProgress = true);

} // namespace eve::runtime::hub
