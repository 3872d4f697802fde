#pragma once

#include "runtime/cluster/Connection.h"

#include <list>

namespace eve::runtime {

/// Holds new connections until they have greeted, and drops those that are of no rank of this job.
class Lobby {
public:
  struct Arrival {
    Connection connection;
    wire::Greeting greeting;
  };

  Lobby(Socket listener, std::string job, int64_t ranks);

  void add(Socket socket) { waiting.emplace_back(std::move(socket)); }
  /// When one of these can be read, `admit` has something to do.
  std::vector<int> getDescriptors() const;
  std::vector<Arrival> admit();

private:
  Socket listener;
  std::string job;
  size_t capacity;
  /// Oldest first.
  std::list<Connection> waiting;
};

} // namespace eve::runtime
