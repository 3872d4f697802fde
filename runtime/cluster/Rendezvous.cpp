#include "runtime/cluster/Rendezvous.h"

#include "runtime/cluster/Machine.h"
#include "runtime/cluster/TorchStore.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Error.h"
#include "runtime/support/Stopwatch.h"
#include "runtime/support/Text.h"

#include <unistd.h>

#include <cstring>
#include <sstream>
#include <thread>

namespace eve::runtime {
namespace {

constexpr Seconds kShortestPause{0.002}, kLongestPause{0.25};
/// An attempt that takes longer than this was suspended.
constexpr double kLongestAttempt = 15;

std::string getName(const Launch &launch) { return "eve-" + checksumText(launch.job); }
std::string getLocalName(const Launch &launch) {
  return fmt::format("{}-{}", getName(launch), geteuid());
}

/// Calls `attempt` until it gives a socket, or fails and says whom it could not reach.
template <typename Attempt>
Socket retry(const Launch &launch, Seconds timeout, std::string_view whom, Attempt attempt) {
  double limit = getArrivalTime(launch, timeout).count(), waited = 0;
  for (Seconds pause = kShortestPause;; pause = std::min(2 * pause, kLongestPause)) {
    Stopwatch lap;
    if (Socket socket = attempt())
      return socket;
    if (waited > limit && launch.host.empty())
      fail("{} did not arrive within {}. Check that it was started, or raise --rank-timeout", whom,
           formatDuration(limit));
    if (waited > limit)
      fail("rank {} could not reach {} by way of {}:{} within {}: {}. Check MASTER_ADDR, "
           "MASTER_PORT and the firewall, or raise --rank-timeout",
           launch.rank, whom, launch.host, launch.port, formatDuration(limit),
           errno == ENXIO ? "the host's name is unknown" : std::strerror(errno));
    std::this_thread::sleep_for(pause);
    waited += std::min(lap.seconds(), kLongestAttempt);
  }
}

/// torchrun holds the job's port. So rank 0 takes any other, and leaves word of it in the store.
Socket listenBesideStore(const Launch &launch) {
  Socket connection = Socket::connect(launch.host, launch.port);
  if (!connection)
    return {};
  TorchStore store(std::move(connection));
  // A machine's own name may stand for loopback there, though not elsewhere.
  std::string address = store.getSocket().getAddress();
  if (isLoopback(address))
    address = launch.host;
  Socket listener = Socket::listen(address, 0);
  if (!listener || store.set(getName(launch), fmt::format("{} {}", address, listener.getPort())))
    return listener;
  errno = EPROTO;
  return {};
}

/// After a restart the store may still hold the last attempt's port, where nobody listens now.
Socket connectThroughStore(const Launch &launch) {
  Socket connection = Socket::connect(launch.host, launch.port);
  if (!connection)
    return {};
  std::istringstream word(TorchStore(std::move(connection)).get(getName(launch)).value_or(""));
  std::string address;
  if (int port = 0; word >> address >> port)
    return Socket::connect(address, port);
  errno = ETIMEDOUT;
  return {};
}

} // namespace

Seconds getArrivalTime(const Launch &launch, Seconds timeout) {
  return launch.host.empty() ? timeout : 5 * timeout;
}

Socket openRendezvous(const Launch &launch, Seconds timeout) {
  if (launch.hasStore)
    return retry(launch, timeout, "torchrun's store", [&] { return listenBesideStore(launch); });
  bool isLocal = launch.host.empty();
  Socket listener = isLocal ? Socket::listenLocally(getLocalName(launch))
                            : Socket::listen(launch.host, launch.port);
  if (listener)
    return listener;
  if (isLocal && errno == EADDRINUSE)
    fail("another job on this machine is starting with the same MASTER_PORT. Give each its own");
  if (isLocal)
    fail("rank 0 cannot listen for the others: {}", std::strerror(errno));
  fail("rank 0 cannot listen on port {}: {}. Set another MASTER_PORT", launch.port,
       std::strerror(errno));
}

Socket reachRendezvous(const Launch &launch, Seconds timeout) {
  return retry(launch, timeout, "rank 0", [&] {
    if (launch.hasStore)
      return connectThroughStore(launch);
    return launch.host.empty() ? Socket::connectLocally(getLocalName(launch))
                               : Socket::connect(launch.host, launch.port);
  });
}

} // namespace eve::runtime
