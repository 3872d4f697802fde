// Stream sockets that never block. A function that gives an empty one leaves the reason in `errno`.
#pragma once

#include <chrono>
#include <string>
#include <utility>

namespace eve::runtime {

using Seconds = std::chrono::duration<double>;

class Socket {
public:
  Socket() = default;
  explicit Socket(int descriptor) : descriptor(descriptor) {}
  Socket(Socket &&other) noexcept : descriptor(std::exchange(other.descriptor, -1)) {}
  Socket &operator=(Socket &&other) noexcept {
    std::swap(descriptor, other.descriptor);
    return *this;
  }
  ~Socket();

  /// Two ends of one connection.
  static std::pair<Socket, Socket> createPair();
  /// The name is in no file system, so nothing is left behind. Only one user's processes connect.
  static Socket listenLocally(const std::string &name);
  static Socket connectLocally(const std::string &name);
  /// On `host` alone if that is a numeric address of this machine, or else on all. Port 0 is any.
  static Socket listen(const std::string &host, int port);
  static Socket connect(const std::string &host, int port);

  explicit operator bool() const { return descriptor >= 0; }
  int getDescriptor() const { return descriptor; }

  Socket accept() const;
  /// Whether one of `poll`'s events came in time.
  bool waitFor(short events, Seconds limit) const;

  /// Of this end, numeric. It is empty for a local socket.
  std::string getAddress() const;
  int getPort() const;

private:
  int descriptor = -1;
};

} // namespace eve::runtime
