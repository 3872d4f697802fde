#include "runtime/cluster/Lobby.h"

#include "runtime/support/Error.h"

namespace eve::runtime {
namespace {

constexpr int64_t kMostGreetingBytes = 1 << 20;
/// Room for connections that never say anything, such as a port scanner's.
constexpr size_t kMostStrays = 64;

void turnAway(Connection &connection, const wire::Greeting &greeting) {
  wire::Frame frame;
  frame.mutable_ending()->set_status(static_cast<int>(ExitStatus::Failed));
  frame.mutable_ending()->set_text(fmt::format(
      "rank {} reached the rank 0 of another job. Give each job its own MASTER_PORT, and all its "
      "ranks the same EVE_JOB_ID if they have one",
      greeting.rank()));
  connection.send(frame);
}

} // namespace

Lobby::Lobby(Socket listener, std::string job, int64_t ranks)
    : listener(std::move(listener)), job(std::move(job)), capacity(ranks + kMostStrays) {}

std::vector<int> Lobby::getDescriptors() const {
  std::vector<int> descriptors{listener.getDescriptor()};
  for (const Connection &connection : waiting)
    descriptors.push_back(connection.getSocket().getDescriptor());
  return descriptors;
}

std::vector<Lobby::Arrival> Lobby::admit() {
  while (waiting.size() <= capacity) {
    Socket socket = listener.accept();
    if (!socket)
      break;
    add(std::move(socket));
  }
  std::vector<Arrival> arrivals;
  for (auto connection = waiting.begin(); connection != waiting.end();) {
    std::optional<wire::Frame> frame = connection->receive(kMostGreetingBytes);
    if (frame && frame->has_greeting() && frame->greeting().job() == job)
      arrivals.push_back({std::move(*connection), frame->greeting()});
    else if (frame && frame->has_greeting())
      turnAway(*connection, frame->greeting());
    connection = frame || connection->isClosed() ? waiting.erase(connection) : ++connection;
  }
  if (waiting.size() > capacity)
    waiting.pop_front();
  return arrivals;
}

} // namespace eve::runtime
