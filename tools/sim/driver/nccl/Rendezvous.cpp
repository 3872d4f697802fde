#include "tools/sim/driver/nccl/Rendezvous.h"

#include "tools/sim/driver/core/Violation.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <random>
#include <thread>

namespace eve::sim::nccl {
namespace {

constexpr std::string_view kPrefix = "eve-sim-nccl-";
/// Nothing tells a rank that is late from one that has gone before it called.
constexpr std::chrono::seconds kPatience{120};

struct SocketName {
  SocketName(const UniqueId &id, int rank) {
    fmt::format_to(address.sun_path + 1, "{}{}-{}", kPrefix, getName(id), rank);
  }
  const sockaddr *get() const { return reinterpret_cast<const sockaddr *>(&address); }

  sockaddr_un address{AF_UNIX};
};

int openSocket() {
  int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  require(opened >= 0, "cannot open a socket: {}", std::strerror(errno));
  return opened;
}

/// Calls `attempt` until it has a result.
auto persist(auto attempt) {
  auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (true) {
    if (auto result = attempt())
      return result;
    require(std::chrono::steady_clock::now() < deadline,
            "another rank did not call it with this id within {} seconds", kPatience.count());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

std::unique_ptr<Link> tryConnecting(const SocketName &name) {
  int socket = openSocket();
  auto link = std::make_unique<Link>(socket);
  return connect(socket, name.get(), sizeof name.address) == 0 ? std::move(link) : nullptr;
}

std::unique_ptr<Link> tryAccepting(int listener) {
  int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
  return socket >= 0 ? std::make_unique<Link>(socket) : nullptr;
}

} // namespace

UniqueId makeId() {
  std::random_device random;
  UniqueId id{};
  fmt::format_to(id.bytes, "{}{:08x}{:04x}", kPrefix, random(), random() & 0xffff);
  return id;
}

std::string getName(const UniqueId &id) {
  constexpr size_t kDigits = 12;
  std::string_view text(id.bytes, sizeof id.bytes);
  require(text.starts_with(kPrefix), "the id did not come from ncclGetUniqueId");
  return std::string(text.substr(kPrefix.size(), kDigits));
}

std::vector<Member> meet(const UniqueId &id, int size, int rank, int card) {
  static const std::string process = fmt::format("{}-{}", getpid(), getName(makeId()));
  int listener = openSocket();
  Link closesListener(listener);
  SocketName name(id, rank);
  require(bind(listener, name.get(), sizeof name.address) == 0 && listen(listener, SOMAXCONN) == 0,
          "another process is rank {} of this communicator too", rank);

  std::vector<Member> members(size);
  members[rank].process = process;
  auto greet = [&](std::unique_ptr<Link> link) {
    link->post({process, std::to_string(size), std::to_string(rank), std::to_string(card)});
    Message reply = *persist([&] {
      std::optional<Message> message = link->pump();
      require(message || link->isOpen, "another rank has gone");
      return message;
    });
    int other = std::stoi(reply[2]);
    require(std::stoi(reply[1]) == size, "rank {} has {} ranks, and rank {} has {}", rank, size,
            other, reply[1]);
    require(std::stoi(reply[3]) != card, "ranks {} and {} are both on card {}", rank, other, card);
    members[other] = {reply[0], std::move(link)};
  };
  for (int lower = 0; lower < rank; ++lower)
    greet(persist([&] { return tryConnecting({id, lower}); }));
  for (int higher = rank + 1; higher < size; ++higher)
    greet(persist([&] { return tryAccepting(listener); }));
  return members;
}

} // namespace eve::sim::nccl
