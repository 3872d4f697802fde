// How a value lies across the ranks of one axis of the mesh, and what it costs to change that.
#pragma once

#include "dialects/eve/Axes.h"

namespace eve::sharding {

struct Sharding {
  enum class Kind : uint8_t {
    /// Every rank has all of it, with the same bits.
    Whole,
    /// Each rank has its part of `axis`.
    Split,
    /// It is the sum of what the ranks have.
    Partial,
  };

  static Sharding whole() { return {}; }
  static Sharding split(AxisAttr axis) { return {Kind::Split, axis}; }
  static Sharding partial() { return {Kind::Partial}; }

  bool isWhole() const { return kind == Kind::Whole; }
  bool isSplit() const { return kind == Kind::Split; }
  bool isPartial() const { return kind == Kind::Partial; }
  bool operator==(const Sharding &) const = default;

  Kind kind = Kind::Whole;
  AxisAttr axis;
};

/// Elements that travel. Any number of the second kind is cheaper than one of the first, so a
/// weight stays split however large the batch is.
struct Cost {
  /// Of tensors that are made whole along an axis that the model asked to split.
  double undoingSplits = 0;
  double other = 0;

  Cost &operator+=(Cost more) {
    undoingSplits += more.undoingSplits;
    other += more.other;
    return *this;
  }
  auto operator<=>(const Cost &) const = default;
};

} // namespace eve::sharding
