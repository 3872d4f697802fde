#include "runtime/cluster/Member.h"

#include "runtime/cluster/Hub.h"
#include "runtime/cluster/Machine.h"
#include "runtime/cluster/Rendezvous.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Console.h"
#include "runtime/support/Interrupt.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <condition_variable>
#include <limits>
#include <mutex>
#include <thread>

namespace eve::runtime {
namespace {

constexpr size_t kMostValueBytes = 200;
constexpr size_t kMostErrorBytes = 64 << 10;

wire::Frame makeGreeting(const Launch &launch, const Terms &terms) {
  wire::Frame frame;
  wire::Greeting &greeting = *frame.mutable_greeting();
  greeting.set_job(checksumText(launch.job));
  greeting.set_rank(launch.rank);
  greeting.set_size(launch.size);
  greeting.set_host(getHostName());
  greeting.set_pid(getpid());
  greeting.set_machine(identifyMachine());
  greeting.set_errors_file(identifyErrorsFile());
  for (const auto &[name, value] : terms) {
    wire::Setting &setting = *greeting.add_settings();
    setting.set_name(name);
    setting.set_value(value.size() <= kMostValueBytes
                          ? value
                          : fmt::format("{}... (checksum {})", value.substr(0, kMostValueBytes),
                                        checksumText(value)));
  }
  return frame;
}

/// The hub and Gloo need a socket for each rank, and the usual limit is 1024.
void allowManySockets() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// A rank's end of its connection to the hub. A thread of its own answers for the rank, so that the
/// rank's work may take as long as it likes.
class Member final : public Cluster {
public:
  Member(const Launch &launch, const Terms &terms, Seconds timeout)
      : launch(launch), timeout(timeout) {
    allowManySockets();
    wire::Frame greeting = makeGreeting(launch, terms);
    if (launch.rank == 0) {
      Lobby lobby(openRendezvous(launch, timeout), greeting.greeting().job(), launch.size);
      auto [own, hubs] = Socket::createPair();
      lobby.add(std::move(hubs));
      connection = Connection(std::move(own));
      send(greeting); // Before the hub starts, so that rank 0 is there to hear of any refusal.
      hub = std::thread(runHub, std::move(lobby), launch, timeout);
    } else {
      connection = Connection(reachRendezvous(launch, timeout));
      send(greeting);
    }
    watcher = std::thread([this] { watch(); });
    std::unique_lock lock(mutex);
    answered.wait(lock, [&] { return !neighbours.empty(); });
  }

  ~Member() override {
    depart(ExitStatus::Done, "");
    watcher.join();
    if (hub.joinable())
      hub.join();
  }

  int64_t getRank() const override { return launch.rank; }
  int64_t getSize() const override { return launch.size; }
  const std::vector<int64_t> &getNeighbours() const override { return neighbours; }
  std::string getAddress() const override {
    return welcome.address().empty() ? connection.getSocket().getAddress() : welcome.address();
  }

  std::vector<std::string> exchange(std::string_view message) override {
    if (std::ssize(message) > kMostBytes)
      throw std::logic_error("a message to the other ranks is too long");
    wire::Frame frame;
    frame.set_offer(message.data(), message.size());
    for (bool isSent = send(frame); !isSent; isSent = flush())
      connection.getSocket().waitFor(POLLOUT, Pulse::kBeat);
    std::unique_lock lock(mutex);
    answered.wait(lock, [&] { return !offers.empty(); });
    return std::exchange(offers, {});
  }

  void abort(const Error &error) override {
    depart(error.status, error.what());
    while (true) // The watcher ends the process.
      pause();
  }

private:
  // These return whether all has been sent.
  bool send(const wire::Frame &frame) {
    std::scoped_lock lock(mutex);
    connection.send(frame);
    return !connection.hasUnsent();
  }
  bool flush() {
    std::scoped_lock lock(mutex);
    connection.flush();
    return !connection.hasUnsent();
  }

  void depart(ExitStatus status, std::string_view text) {
    wire::Frame frame;
    frame.mutable_departure()->set_status(static_cast<int>(status));
    frame.mutable_departure()->set_text(std::string(text.substr(0, kMostErrorBytes)));
    send(frame);
  }

  void watch() {
    for (Pulse pulse;;) {
      connection.getSocket().waitFor(POLLIN, Pulse::kBeat);
      while (std::optional<wire::Frame> frame =
                 connection.receive(std::numeric_limits<int32_t>::max())) {
        if (frame->has_ending())
          return leave(frame->ending());
        if (frame->has_interrupt())
          hearOfSignal(frame->interrupt());
        take(*frame);
      }
      if (connection.isClosed())
        loseHub(describeDeath(launch, getFirstRank()));
      connection.silence += pulse.advance();
      if (connection.silence > timeout.count() && launch.rank != 0)
        loseHub(describeSilence(getFirstRank(), timeout));
      if (!pulse.takeBeat())
        continue;
      send(makeHeartbeat());
      if (launch.isSupervised && getppid() != parent)
        depart(ExitStatus::Failed, launch.launcher + " has gone, so the job ends");
    }
  }

  /// It tells of a signal, since another rank may be waiting for its data, and not for this one.
  wire::Frame makeHeartbeat() const {
    wire::Frame frame;
    if (int signal = getInterrupt(); signal != 0 && !isSignalKnown)
      frame.set_interrupt(signal);
    return frame;
  }

  void hearOfSignal(int signal) {
    isSignalKnown = true;
    shareInterrupt(signal);
  }

  void take(wire::Frame &frame) {
    std::scoped_lock lock(mutex);
    if (frame.has_welcome()) {
      welcome = frame.welcome();
      neighbours.assign(welcome.neighbours().begin(), welcome.neighbours().end());
    } else if (frame.has_offers()) {
      for (std::string &message : *frame.mutable_offers()->mutable_messages())
        offers.push_back(std::move(message));
    } else {
      return;
    }
    answered.notify_one();
  }

  std::string getFirstRank() const { return neighbours.empty() ? "rank 0" : welcome.first_rank(); }

  /// Unless all is well it ends the process, whose other threads may be waiting for a dead rank.
  void leave(const wire::Ending &ending) {
    if (!ending.text().empty())
      reportErrorNow(ending.text());
    // The hub closes the connection when all ranks have got this far.
    shutdown(connection.getSocket().getDescriptor(), SHUT_WR);
    if (ending.status() == 0)
      return;
    connection.getSocket().waitFor(POLLRDHUP, 2 * kFarewellTime);
    _exit(ending.status());
  }

  [[noreturn]] void loseHub(const std::string &text) {
    // A signal to the whole job reaches its ranks one by one, and is no news.
    std::this_thread::sleep_for(Pulse::kBeat);
    if (!text.empty() && (neighbours.empty() || welcome.reports_first_rank()))
      reportErrorNow(text);
    else
      std::this_thread::sleep_for(2 * Pulse::kBeat);
    _exit(static_cast<int>(ExitStatus::Failed));
  }

  Launch launch;
  Seconds timeout;
  pid_t parent = getppid();
  Connection connection;
  /// Guards sending, and what the watcher hands over.
  std::mutex mutex;
  std::condition_variable answered;
  wire::Welcome welcome;
  std::vector<int64_t> neighbours;
  std::vector<std::string> offers;
  /// The watcher's.
  bool isSignalKnown = false;
  std::thread hub, watcher;
};

} // namespace

std::unique_ptr<Cluster> joinCluster(const Launch &launch, const Terms &terms, Seconds timeout) {
  return std::make_unique<Member>(launch, terms, timeout);
}

} // namespace eve::runtime
