// Jobs that fail end their processes, so test/e2e/test_launching.py has those.
#include "runtime/cluster/Rendezvous.h"

#include "runtime/cluster/Connection.h"
#include "runtime/cluster/Member.h"
#include "test/runtime/support/Ranks.h"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <thread>

namespace eve::test {
namespace {

using namespace runtime;
using testing::ElementsAre;
using testing::HasSubstr;

/// Only ends a test that hangs.
constexpr Seconds kPatience{120};

Launch makeTcpLaunch(int64_t size) {
  Launch launch = makeLaunch(size);
  launch.host = "127.0.0.1";
  launch.port = Socket::listen(launch.host, 0).getPort();
  return launch;
}

void checkExchanges(Cluster &cluster, int rounds) {
  auto getMessage = [](int64_t rank, int round) {
    return std::string((rank + round) % 5, static_cast<char>(rank * round));
  };
  for (int round = 0; round < rounds; ++round) {
    std::vector<std::string> all = cluster.exchange(getMessage(cluster.getRank(), round));
    ASSERT_EQ(std::ssize(all), cluster.getSize());
    for (int64_t rank = 0; rank < cluster.getSize(); ++rank)
      ASSERT_EQ(all[rank], getMessage(rank, round));
  }
}

TEST(Cluster, ExchangesMessagesByRank) {
  for (const Launch &launch : {makeLaunch(3), makeTcpLaunch(3)})
    runRanks(launch, [](Cluster &cluster) {
      EXPECT_THAT(cluster.getNeighbours(), ElementsAre(0, 1, 2));
      EXPECT_EQ(cluster.getAddress(), "127.0.0.1");
      checkExchanges(cluster, 20);
    });
}

TEST(Cluster, HoldsHundredsOfRanks) {
  runRanks(512, [](Cluster &cluster) { checkExchanges(cluster, 2); });
}

TEST(Cluster, CarriesMessagesUpToItsLimit) {
  runRanks(2, [](Cluster &cluster) {
    std::string longest(Cluster::kMostBytes, ' ');
    for (size_t i = 0; i < longest.size(); i += 1001)
      longest[i] = static_cast<char>(i);
    EXPECT_THROW(cluster.exchange(longest + '!'), std::logic_error);
    EXPECT_TRUE(cluster.exchange(cluster.getRank() == 1 ? longest : "") ==
                (std::vector<std::string>{"", longest}));
  });
}

TEST(Cluster, DropsConnectionsThatAreNotOfItsRanks) {
  Launch launch = makeTcpLaunch(2);
  std::jthread first([launch] { checkExchanges(*joinCluster(launch, {}, kPatience), 1); });
  launch.rank = 1;

  using namespace std::string_literals;
  for (const std::string &bytes : {"GET / HTTP/1.1\r\n\r\n"s, "eve1\xff\xff\xff\x7f"s,
                                   "eve1\3\0\0\0\xff\xff\xff"s, "eve1\0\0\0\0"s}) {
    Socket stray = reachRendezvous(launch, kPatience);
    send(stray.getDescriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    EXPECT_TRUE(stray.waitFor(POLLRDHUP, kPatience));
  }

  wire::Frame greeting;
  greeting.mutable_greeting()->set_job("another");
  greeting.mutable_greeting()->set_rank(1);
  greeting.mutable_greeting()->set_size(2);
  Connection stranger(reachRendezvous(launch, kPatience));
  stranger.send(greeting);
  stranger.getSocket().waitFor(POLLRDHUP, kPatience);
  EXPECT_THAT(stranger.receive(1000).value_or(wire::Frame()).ending().text(),
              HasSubstr("reached the rank 0 of another job"));

  std::vector<Socket> silent(100);
  for (Socket &socket : silent)
    socket = reachRendezvous(launch, kPatience);
  EXPECT_TRUE(silent.front().waitFor(POLLRDHUP, kPatience));
  checkExchanges(*joinCluster(launch, {}, kPatience), 1);
}

TEST(Rendezvous, ListensOnNoMoreThanItMust) {
  EXPECT_EQ(openRendezvous(makeLaunch(2), kPatience).getAddress(), "");
  EXPECT_EQ(openRendezvous(makeTcpLaunch(2), kPatience).getAddress(), "127.0.0.1");
}

TEST(Rendezvous, SaysWhatToDoIfItIsTakenOrAbsent) {
  auto failsWith = [](const char *text) { return testing::ThrowsMessage<Error>(HasSubstr(text)); };
  Launch local = makeLaunch(2), remote = makeTcpLaunch(2);
  EXPECT_THAT([&] { reachRendezvous(local, Seconds(0.01)); }, failsWith("rank 0 did not arrive"));
  std::array taken{openRendezvous(local, kPatience), openRendezvous(remote, kPatience)};
  EXPECT_THAT([&] { openRendezvous(local, kPatience); }, failsWith("another job on this machine"));
  EXPECT_THAT([&] { openRendezvous(remote, kPatience); }, failsWith("Set another MASTER_PORT"));
}

} // namespace
} // namespace eve::test
