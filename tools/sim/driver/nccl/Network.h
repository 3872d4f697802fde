// The other processes. All communicators share one link to each, so that the order of their
// launches is checked across communicators.
#pragma once

#include "tools/sim/driver/nccl/Rendezvous.h"

#include <atomic>
#include <deque>
#include <map>
#include <set>

namespace eve::sim::nccl {

struct Peer {
  bool hasLeft(const std::string &communicator) const {
    return !link->isOpen || destroyed.contains(communicator);
  }

  std::unique_ptr<Link> link;
  /// Its launches that this process has yet to match.
  std::deque<Message> launches;
  /// Of launches.
  uint64_t sent = 0, received = 0;
  std::set<std::string> destroyed;
};

struct Communicator {
  int getSize() const { return int(peers.size()); }

  std::string name;
  int rank = 0;
  /// By rank. This one's is null.
  std::vector<Peer *> peers;
};

/// But for `isBroken`, it is used under the machine's lock.
class Network {
public:
  Communicator join(std::string name, int rank, std::vector<Member> members);
  void leave(const Communicator &communicator);

  /// Sends each rank its message, and blocks until each has sent one back.
  std::map<int, Message> exchange(const Communicator &communicator,
                                  const std::map<int, Message> &messages);
  /// Takes in what has arrived, without blocking.
  void pump();

  /// Whether a launch has met a rank that has gone.
  std::atomic<bool> isBroken = false;

private:
  void probe(Peer &peer, Message path);
  void followProbe(const Peer &from, const Message &probe);
  [[noreturn]] void giveUp(const Communicator &communicator, int rank);

  /// By process.
  std::map<std::string, Peer> peers;
  std::string process;
  /// The one that `exchange` is waiting for.
  Peer *awaited = nullptr;
};

} // namespace eve::sim::nccl
