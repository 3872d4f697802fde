#include "runtime/cluster/TorchStore.h"

#include <poll.h>
#include <sys/socket.h>

namespace eve::runtime {
namespace {

// As in PyTorch's TCPStoreBackend.hpp. Numbers are in the machine's own byte order.
enum class Query : uint8_t { Validate = 0, Set = 1, Get = 3, Check = 5 };
constexpr uint32_t kValidation = 0x3C85F7CE;
constexpr uint8_t kReady = 0;

constexpr Seconds kAnswerTime{10};
constexpr uint64_t kMostValueBytes = 1024;

template <typename Number>
std::string encode(Number number) {
  return {reinterpret_cast<const char *>(&number), sizeof(number)};
}

std::string encodeText(const std::string &text) { return encode<uint64_t>(text.size()) + text; }

} // namespace

TorchStore::TorchStore(Socket socket) : socket(std::move(socket)) {
  request(encode(Query::Validate) + encode(kValidation));
}

bool TorchStore::set(const std::string &key, const std::string &value) {
  request(encode(Query::Set) + encodeText(key) + encodeText(value));
  return get(key) == value;
}

std::optional<std::string> TorchStore::get(const std::string &key) {
  request(encode(Query::Check) + encode<uint64_t>(1) + encodeText(key));
  uint8_t state = 0;
  if (!receive(&state, sizeof(state)) || state != kReady)
    return std::nullopt;
  request(encode(Query::Get) + encodeText(key));
  uint64_t bytes = 0;
  if (!receive(&bytes, sizeof(bytes)) || bytes > kMostValueBytes)
    return std::nullopt;
  std::string value(bytes, '\0');
  return receive(value.data(), bytes) ? std::optional(value) : std::nullopt;
}

/// In one write, since the store closes a connection whose first request comes in pieces.
void TorchStore::request(const std::string &bytes) {
  send(socket.getDescriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool TorchStore::receive(void *data, size_t bytes) {
  for (size_t held = 0; held < bytes;) {
    if (!socket.waitFor(POLLIN, kAnswerTime))
      return false;
    ssize_t got = recv(socket.getDescriptor(), static_cast<char *>(data) + held, bytes - held, 0);
    if (got <= 0)
      return false;
    held += got;
  }
  return true;
}

} // namespace eve::runtime
