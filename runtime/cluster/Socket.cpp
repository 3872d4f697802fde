#include "runtime/cluster/Socket.h"

#include "runtime/support/Error.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

namespace eve::runtime {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
/// For each of a host's addresses.
constexpr Seconds kConnectTime{3};

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr *get() { return reinterpret_cast<sockaddr *>(&storage); }
  bool operator==(const Address &other) const {
    return size == other.size && std::memcmp(&storage, &other.storage, size) == 0;
  }
};

Address getLocalAddress(const std::string &name) {
  sockaddr_un local{.sun_family = AF_UNIX};
  size_t length = name.copy(local.sun_path + 1, sizeof(local.sun_path) - 1);
  Address address{.size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length)};
  std::memcpy(&address.storage, &local, sizeof(local));
  return address;
}

std::vector<Address> resolve(const std::string &host, int port, int flags) {
  addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM}, *found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    errno = ENXIO;
    return {};
  }
  std::vector<Address> addresses;
  for (const addrinfo *each = found; each; each = each->ai_next) {
    addresses.push_back({.size = each->ai_addrlen});
    std::memcpy(&addresses.back().storage, each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return addresses;
}

Address getOwnAddress(const Socket &socket) {
  Address address;
  getsockname(socket.getDescriptor(), address.get(), &address.size);
  return address;
}

void setOption(const Socket &socket, int level, int option, int value) {
  setsockopt(socket.getDescriptor(), level, option, &value, sizeof(value));
}

/// Readies a new connection, or drops it if it is with another user of this machine.
Socket prepare(Socket socket) {
  if (getOwnAddress(socket).storage.ss_family != AF_UNIX) {
    setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    return socket;
  }
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket.getDescriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
      peer.uid == geteuid())
    return socket;
  errno = EACCES;
  return {};
}

Socket listenAt(Address address) {
  Socket socket(::socket(address.storage.ss_family, SOCK_STREAM | kFlags, 0));
  if (!socket)
    return {};
  setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(socket.getDescriptor(), address.get(), address.size) != 0 ||
      ::listen(socket.getDescriptor(), SOMAXCONN) != 0)
    return {};
  return socket;
}

Socket connectTo(Address address) {
  Socket socket(::socket(address.storage.ss_family, SOCK_STREAM | kFlags, 0));
  if (!socket)
    return {};
  if (::connect(socket.getDescriptor(), address.get(), address.size) != 0) {
    if (errno != EINPROGRESS)
      return {};
    int error = ETIMEDOUT;
    socklen_t size = sizeof(error);
    if (socket.waitFor(POLLOUT, kConnectTime))
      getsockopt(socket.getDescriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
    // With nobody listening, TCP can connect a socket to itself.
    errno = error == 0 && getOwnAddress(socket) == address ? ECONNREFUSED : error;
    if (errno != 0)
      return {};
  }
  return prepare(std::move(socket));
}

} // namespace

Socket::~Socket() {
  int reason = errno;
  if (descriptor >= 0)
    close(descriptor);
  errno = reason;
}

std::pair<Socket, Socket> Socket::createPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | kFlags, 0, ends.data()) != 0)
    fail("cannot make a socket: {}", std::strerror(errno));
  return {Socket(ends[0]), Socket(ends[1])};
}

Socket Socket::listenLocally(const std::string &name) { return listenAt(getLocalAddress(name)); }

Socket Socket::connectLocally(const std::string &name) { return connectTo(getLocalAddress(name)); }

Socket Socket::listen(const std::string &host, int port) {
  for (const std::string &candidate : {host, std::string("::"), std::string("0.0.0.0")})
    for (const Address &address : resolve(candidate, port, AI_NUMERICHOST))
      if (Socket socket = listenAt(address); socket || errno == EADDRINUSE)
        return socket;
  return {};
}

Socket Socket::connect(const std::string &host, int port) {
  for (const Address &address : resolve(host, port, 0))
    if (Socket socket = connectTo(address))
      return socket;
  return {};
}

Socket Socket::accept() const {
  Socket socket(accept4(descriptor, nullptr, nullptr, kFlags));
  return socket ? prepare(std::move(socket)) : Socket();
}

bool Socket::waitFor(short events, Seconds limit) const {
  pollfd wanted{descriptor, events};
  return poll(&wanted, 1, static_cast<int>(limit.count() * 1000)) > 0;
}

std::string Socket::getAddress() const {
  Address address = getOwnAddress(*this);
  std::array<char, NI_MAXHOST> text{};
  if (address.storage.ss_family == AF_UNIX ||
      getnameinfo(address.get(), address.size, text.data(), text.size(), nullptr, 0,
                  NI_NUMERICHOST) != 0)
    return "";
  constexpr std::string_view kMapped = "::ffff:"; // An IPv4 address, as an IPv6 socket sees it.
  std::string_view numeric = text.data();
  return std::string(numeric.starts_with(kMapped) ? numeric.substr(kMapped.size()) : numeric);
}

int Socket::getPort() const {
  Address address = getOwnAddress(*this);
  return ntohs(reinterpret_cast<sockaddr_in *>(address.get())->sin_port); // IPv6's lies there too.
}

} // namespace eve::runtime
