#include "runtime/cluster/Connection.h"

#include <sys/socket.h>

#include <cstring>

namespace eve::runtime {
namespace {

/// "eve1". Its last byte is the version of the protocol.
constexpr uint32_t kMagic = 0x31657665;
/// Memory grows with what has come, and not with what a header claims.
constexpr size_t kReadBytes = 64 << 10;

struct Header {
  uint32_t magic;
  uint32_t bytes;
};

} // namespace

Connection::Packet Connection::pack(const wire::Frame &frame) {
  Header header{kMagic, static_cast<uint32_t>(frame.ByteSizeLong())};
  auto packet = std::make_shared<std::string>(reinterpret_cast<char *>(&header), sizeof(header));
  frame.AppendToString(packet.get());
  return packet;
}

void Connection::send(Packet packet) {
  unsent.push_back(std::move(packet));
  flush();
}

void Connection::flush() {
  while (!unsent.empty()) {
    std::string_view rest = std::string_view(*unsent.front()).substr(sentBytes);
    ssize_t sent = ::send(socket.getDescriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN)
      return;
    sentBytes += sent < 0 ? rest.size() : sent;
    if (sentBytes == unsent.front()->size()) {
      unsent.pop_front();
      sentBytes = 0;
    }
  }
}

bool Connection::fill(size_t bytes) {
  while (!closed && incoming.size() < bytes) {
    size_t held = incoming.size();
    incoming.resize(std::min(bytes, held + kReadBytes));
    ssize_t got = recv(socket.getDescriptor(), &incoming[held], incoming.size() - held, 0);
    incoming.resize(held + std::max<ssize_t>(got, 0));
    if (got < 0 && errno == EAGAIN)
      return false;
    closed = got <= 0;
    silence = 0;
  }
  return !closed;
}

std::optional<wire::Frame> Connection::receive(int64_t mostBytes) {
  Header header{};
  if (!fill(sizeof(header)))
    return std::nullopt;
  std::memcpy(&header, incoming.data(), sizeof(header));
  closed = header.magic != kMagic || header.bytes > mostBytes;
  if (!fill(sizeof(header) + header.bytes))
    return std::nullopt;
  wire::Frame frame;
  closed = !frame.ParseFromArray(incoming.data() + sizeof(header), static_cast<int>(header.bytes));
  incoming.clear();
  return closed ? std::nullopt : std::optional(std::move(frame));
}

} // namespace eve::runtime
