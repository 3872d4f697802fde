#include "runtime/transport/GlooPlugin.h"

#include <gloo/transport/context.h>
#include <gloo/transport/tcp/device.h>

#include <algorithm>
#include <span>

namespace eve::runtime::gloo_plugin {

struct Session {
  std::shared_ptr<gloo::transport::Context> context;
};

namespace {

static_assert(sizeof(Address::bytes) >= gloo::transport::Address::kMaxByteSize);

/// Gloo allows five of these for a connection, which only a firewall would hold up.
constexpr std::chrono::seconds kTimeout{12};
/// The cluster finds ranks that are dead or stopped. Any other is only slow.
constexpr std::chrono::years kForever{10};

template <typename Action>
Status guard(Action action) {
  thread_local std::string text;
  try {
    action();
    return nullptr;
  } catch (const std::exception &error) {
    return (text = error.what()).c_str();
  }
}

Status open(const char *host, const char *interface, int rank, int size, Session **session) {
  return guard([&] {
    gloo::transport::tcp::attr attributes;
    attributes.hostname = host;
    attributes.iface = interface;
    *session =
        new Session{gloo::transport::tcp::CreateDevice(attributes)->createContext(rank, size)};
    (*session)->context->setTimeout(kTimeout);
  });
}

void close(Session *session) { delete session; }

Status listen(Session *session, int peer, Address *address) {
  return guard([&] {
    std::vector<char> bytes = session->context->createPair(peer)->address().bytes();
    address->size = std::ranges::copy(bytes, address->bytes).out - address->bytes;
  });
}

Status connect(Session *session, int peer, const Address *address) {
  return guard([&] {
    session->context->getPair(peer)->connect({address->bytes, address->bytes + address->size});
  });
}

Status swap(Session *session, uint64_t tag, const Message *messages, int64_t count) {
  return guard([&] {
    std::vector<std::unique_ptr<gloo::transport::UnboundBuffer>> inboxes, outboxes;
    gloo::transport::Context &context = *session->context;
    for (const Message &message : std::span(messages, count)) {
      inboxes.push_back(context.createUnboundBuffer(message.inbox, message.room));
      inboxes.back()->recv(message.peer, tag);
      outboxes.push_back(context.createUnboundBuffer(message.outbox, message.bytes));
      outboxes.back()->send(message.peer, tag);
    }
    for (int64_t i = 0; i < count; ++i) {
      inboxes[i]->waitRecv(kForever);
      outboxes[i]->waitSend(kForever);
    }
  });
}

} // namespace

extern "C" [[gnu::visibility("default")]] const Api *eveGetGloo() {
  static constexpr Api kApi{open, close, listen, connect, swap};
  return &kApi;
}

} // namespace eve::runtime::gloo_plugin
