#pragma once

#include "runtime/hub/Listing.h"
#include "runtime/support/Blob.h"

namespace eve::runtime::hub {

/// Streams a file of a pinned repository, in a few megabytes of memory. A file that is read in
/// order has its hash checked at its end.
std::unique_ptr<Blob> openRemoteBlob(const Id &id, const RemoteFile &file);

/// For a thread that must leave the command's own console alone.
Console getReadersConsole();

} // namespace eve::runtime::hub
