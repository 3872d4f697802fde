// The connection to another simulated process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace eve::sim::nccl {

using Message = std::vector<std::string>;

/// Carries messages in order over a socket, which it owns. No call blocks.
class Link {
public:
  explicit Link(int socket) : socket(socket) {}
  ~Link();
  Link(const Link &) = delete;
  Link &operator=(const Link &) = delete;

  void post(const Message &message);
  /// Moves bytes both ways, and returns the next message if it is whole.
  std::optional<Message> pump();
  /// Sleeps until one of `links` has something to pump, or for some milliseconds.
  static void await(const std::vector<const Link *> &links);

  bool isFlushed() const { return unsent.empty() || !isOpen; }
  /// False once the other side has closed, and all its bytes have been read.
  bool isOpen = true;

private:
  int socket;
  std::string unsent, unread;
};

} // namespace eve::sim::nccl
