#pragma once

#include "runtime/cluster/Socket.h"

#include <optional>

namespace eve::runtime {

/// A client of the key-value store that torchrun keeps on MASTER_PORT.
class TorchStore {
public:
  explicit TorchStore(Socket socket);

  const Socket &getSocket() const { return socket; }

  /// False if the store did not answer.
  bool set(const std::string &key, const std::string &value);
  /// Nothing if the key is not set yet, or the store did not answer.
  std::optional<std::string> get(const std::string &key);

private:
  void request(const std::string &bytes);
  bool receive(void *data, size_t bytes);

  Socket socket;
};

} // namespace eve::runtime
