// Frames over a socket, and the clock by which either end judges the other's silence.
#pragma once

#include "runtime/cluster/Socket.h"
#include "runtime/cluster/cluster.pb.h"
#include "runtime/support/Stopwatch.h"

#include <deque>
#include <memory>
#include <optional>

namespace eve::runtime {

/// Never blocks. One thread may receive while another sends.
class Connection {
public:
  /// A frame as it travels. One may be queued on many connections.
  using Packet = std::shared_ptr<const std::string>;
  static Packet pack(const wire::Frame &frame);

  explicit Connection(Socket socket = {}) : socket(std::move(socket)) {}

  const Socket &getSocket() const { return socket; }

  /// A failure to send is not reported: what the other end said before it went is still to be read.
  void send(Packet packet);
  void send(const wire::Frame &frame) { send(pack(frame)); }
  /// Sends as much of the queue as the socket takes.
  void flush();
  bool hasUnsent() const { return !unsent.empty(); }

  /// The next frame, if all of it has come. One of more than `mostBytes` closes the connection.
  std::optional<wire::Frame> receive(int64_t mostBytes);
  /// Whether the other end has gone, or has sent something that is no frame.
  bool isClosed() const { return closed; }

  /// Seconds since anything came. The owner adds to it.
  double silence = 0;

private:
  /// Reads until it holds `bytes` of the frame.
  bool fill(size_t bytes);

  Socket socket;
  std::deque<Packet> unsent;
  size_t sentBytes = 0;
  std::string incoming;
  bool closed = false;
};

/// Counts only the time in which this thread was awake to listen, so a job that was suspended as a
/// whole finds nobody silent when it goes on.
class Pulse {
public:
  /// Between heartbeats, and the longest that a watching thread may sleep.
  static constexpr Seconds kBeat{0.25};

  /// The seconds since the last call.
  double advance() { return std::min(std::exchange(awake, {}).seconds(), 2 * kBeat.count()); }
  bool takeBeat() {
    if (beat.seconds() < kBeat.count())
      return false;
    beat = {};
    return true;
  }

private:
  Stopwatch awake, beat;
};

} // namespace eve::runtime
