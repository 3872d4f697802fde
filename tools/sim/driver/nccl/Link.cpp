#include "tools/sim/driver/nccl/Link.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string_view>

namespace eve::sim::nccl {

/// A message is framed as a whole, and so is each part inside it.
static void appendFrame(std::string &bytes, std::string_view content) {
  uint64_t size = content.size();
  bytes.append(reinterpret_cast<const char *>(&size), sizeof size).append(content);
}

static std::optional<std::string_view> takeFrame(std::string_view &bytes) {
  uint64_t size = 0;
  if (bytes.size() < sizeof size)
    return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (bytes.size() - sizeof size < size)
    return std::nullopt;
  std::string_view content = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return content;
}

Link::~Link() { close(socket); }

void Link::post(const Message &message) {
  std::string parts;
  for (const std::string &part : message)
    appendFrame(parts, part);
  appendFrame(unsent, parts);
}

std::optional<Message> Link::pump() {
  if (ssize_t sent = ::send(socket, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      sent > 0)
    unsent.erase(0, sent);
  while (isOpen) {
    std::array<char, 1 << 16> buffer; // NOLINT(*-member-init): recv fills it.
    ssize_t count = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0)
      unread.append(buffer.data(), count);
    else if (count < 0 && (errno == EAGAIN || errno == EINTR))
      break;
    else
      isOpen = false;
  }

  std::string_view rest = unread;
  std::optional<std::string_view> parts = takeFrame(rest);
  if (!parts)
    return std::nullopt;
  Message message;
  while (std::optional<std::string_view> part = takeFrame(*parts))
    message.emplace_back(*part);
  unread.erase(0, unread.size() - rest.size());
  return message;
}

void Link::await(const std::vector<const Link *> &links) {
  constexpr int kMilliseconds = 50;
  std::vector<pollfd> sockets;
  for (const Link *link : links)
    if (link->isOpen)
      sockets.push_back({link->socket, short(link->isFlushed() ? POLLIN : POLLIN | POLLOUT)});
  poll(sockets.data(), sockets.size(), kMilliseconds);
}

} // namespace eve::sim::nccl
