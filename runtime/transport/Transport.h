// How tensors travel between ranks.
#pragma once

#include "runtime/program/Mesh.h"

#include <cstddef>
#include <string>
#include <vector>

namespace eve::runtime {

enum class Element : uint8_t { F32, BF16, F16, I32 };

constexpr int64_t getElementBytes(Element element) {
  return element == Element::BF16 || element == Element::F16 ? 2 : 4;
}

/// One tensor of a collective. Its addresses are in the memory of the transport's device.
struct Transfer {
  const std::byte *input = nullptr;
  std::byte *output = nullptr;
  Element element = Element::F32;
  /// Of the whole tensor.
  int64_t elements = 0;
  /// What `getShare` cuts it by.
  int64_t unit = 1;
  /// Of an all-to-all, by member. The ith run that one member sends to another is as long as the
  /// ith that the other receives from it.
  std::vector<std::vector<Run>> sends, receives;
};

struct Collective {
  enum class Kind : uint8_t {
    /// The output, which may be the input, becomes the sum of all inputs. Members get equal bits.
    AllReduce,
    /// The input is this member's share of the output, and may lie in its place there.
    AllGather,
    /// The output is this member's share of the sum of all inputs, and may lie in its place in the
    /// input.
    ReduceScatter,
    /// Runs of each member's input become runs of the others' outputs.
    AllToAll,
  };

  Kind kind = Kind::AllReduce;
  Group group = 0;
  /// They travel together, as a bucket.
  std::vector<Transfer> transfers;
};

/// The members of a group perform the same collectives in the same order, one at a time. Only F32
/// is summed, and the same inputs on the same ranks always give the same bits.
class Transport {
public:
  virtual ~Transport() = default;

  /// Such as "shared memory".
  virtual std::string describe() const = 0;

  /// For host memory, it is done on return. On a card, it is put on the transport's stream. A group
  /// of one member only copies.
  virtual void perform(const Collective &collective) = 0;
};

} // namespace eve::runtime
