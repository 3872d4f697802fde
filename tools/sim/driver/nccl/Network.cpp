#include "tools/sim/driver/nccl/Network.h"

#include "tools/sim/driver/core/Violation.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace eve::sim::nccl {

// The last part of a message says what it is.
static constexpr const char *kLaunch = "launch", *kLeave = "leave", *kProbe = "probe";

Communicator Network::join(std::string name, int rank, std::vector<Member> members) {
  process = members[rank].process;
  Communicator communicator{std::move(name), rank};
  for (auto &[other, link] : members)
    communicator.peers.push_back(
        link ? &peers.try_emplace(other, Peer{std::move(link)}).first->second : nullptr);
  return communicator;
}

void Network::leave(const Communicator &communicator) {
  for (Peer *peer : communicator.peers)
    if (peer)
      peer->link->post({communicator.name, kLeave});
  pump();
}

void Network::pump() {
  for (auto &[name, peer] : peers) {
    while (std::optional<Message> message = peer.link->pump()) {
      std::string kind = message->back();
      message->pop_back();
      if (kind == kLeave) {
        peer.destroyed.insert(message->front());
      } else if (kind == kProbe) {
        followProbe(peer, *message);
      } else {
        peer.launches.push_back(*std::move(message));
        ++peer.received;
      }
    }
  }
}

/// Three ranks can wait in a ring though each two agree on their order. So a waiting process sends
/// a probe to the one that it waits for, which passes it on if it is waiting too.
void Network::probe(Peer &peer, Message path) {
  path.insert(path.end(), {process, std::to_string(peer.received), kProbe});
  peer.link->post(path);
}

void Network::followProbe(const Peer &from, const Message &probe) {
  bool isAnswered = from.sent > std::stoull(probe.back());
  if (isAnswered || !awaited || !awaited->launches.empty())
    return;
  Message path(probe.begin(), probe.end() - 1);
  require(std::ranges::count(path, process) == 0,
          "deadlock: {} ranks wait for each other in a ring, because they use their communicators "
          "in different orders",
          path.size());
  this->probe(*awaited, std::move(path));
}

/// The real library would report the error and hang. The program gets a moment to end itself.
void Network::giveUp(const Communicator &communicator, int rank) {
  isBroken = true;
  std::this_thread::sleep_for(std::chrono::seconds(2));
  violate("rank {} of communicator {} has gone without matching this launch", rank,
          communicator.name);
}

std::map<int, Message> Network::exchange(const Communicator &communicator,
                                         const std::map<int, Message> &messages) {
  for (auto [rank, message] : messages) {
    Peer &peer = *communicator.peers[rank];
    message.emplace_back(kLaunch);
    peer.link->post(message);
    ++peer.sent;
  }
  std::vector<const Link *> links;
  links.reserve(peers.size());
  for (const auto &[name, peer] : peers)
    links.push_back(peer.link.get());

  using Time = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kProbeInterval{250};
  Time::time_point lastProbe = Time::now();
  std::map<int, Message> replies;
  for (const auto &[rank, message] : messages) {
    Peer &peer = *(awaited = communicator.peers[rank]);
    for (pump(); peer.launches.empty() || !peer.link->isFlushed(); pump()) {
      if (peer.launches.empty() && peer.hasLeft(communicator.name))
        giveUp(communicator, rank);
      if (peer.launches.empty() && Time::now() > lastProbe + kProbeInterval) {
        probe(peer, {});
        lastProbe = Time::now();
      }
      Link::await(links);
    }
    replies[rank] = std::move(peer.launches.front());
    peer.launches.pop_front();
  }
  awaited = nullptr;
  return replies;
}

} // namespace eve::sim::nccl
