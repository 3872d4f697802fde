// What a host transport needs of its medium.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace eve::runtime {

/// Carries small cells between the members of one group, in rounds that all members take together.
/// Members are numbered within the group.
class Link {
public:
  virtual ~Link() = default;

  /// Such as "shared memory".
  virtual std::string_view getMedium() const = 0;
  /// The same on all members, and a multiple of 64.
  virtual int64_t getCellBytes() const = 0;

  /// Where to write what the next round is to carry.
  virtual std::byte *getOutbox(int64_t member) = 0;
  /// A round that gives each other member the first `bytes[member]` of its outbox.
  virtual void scatter(std::span<const int64_t> bytes) = 0;
  /// A round that gives all of them the first `bytes` of the outbox that bears this one's number.
  virtual void broadcast(int64_t bytes) = 0;
  /// What the last round brought from another member. It lasts until the next round.
  virtual const std::byte *getInbox(int64_t member) const = 0;
};

} // namespace eve::runtime
