// Gloo comes only as a shared library, and uses the system's C++ library where an executable has
// its own. So a plug-in stands between them, and nothing but C passes through it.
#pragma once

#include <cstdint>

namespace eve::runtime::gloo_plugin {

/// The plug-in's one symbol, a `const Api *()`.
inline constexpr const char *kSymbol = "eveGetGloo";

struct Session;

struct Address {
  char bytes[192];
  int64_t size;
};

/// What goes to one rank, and the room for what comes from it.
struct Message {
  int peer;
  void *outbox;
  int64_t bytes;
  void *inbox;
  int64_t room;
};

/// Null, or the text of an error.
using Status = const char *;

struct Api {
  /// On the network `interface`, or if that is empty, at the numeric address `host`.
  Status (*open)(const char *host, const char *interface, int rank, int size, Session **session);
  void (*close)(Session *session);
  /// Gives the address that `peer` must pass to `connect`.
  Status (*listen)(Session *session, int peer, Address *address);
  Status (*connect)(Session *session, int peer, const Address *address);
  /// Returns when all have gone and come, however long that takes.
  Status (*swap)(Session *session, uint64_t tag, const Message *messages, int64_t count);
};

} // namespace eve::runtime::gloo_plugin
