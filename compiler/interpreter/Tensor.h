#pragma once

#include "dialects/eve/Axes.h"

#include <bit>
#include <vector>

namespace eve::interpreter {

/// Elements in the row-major order of some list of axes. An `i1` or `i32` is held as its value. An
/// `i64` would not fit, and takes part in no arithmetic, so it is held as its bits: see `fromKey`.
using Elements = std::vector<double>;

inline double fromKey(int64_t key) { return std::bit_cast<double>(key); }
inline uint64_t toKey(double element) { return std::bit_cast<uint64_t>(element); }

/// The number of positions that exist along a bounded axis.
struct Extent {
  AxisAttr axis;
  double positions = 0;
};

/// What the elements beyond an extent read as. An integer has no NaN.
inline double getPoison(mlir::Value tensor) { return elementOf(tensor).isF32() ? NAN : 0; }

/// A tensor that can be read in any order of its axes.
class Tensor {
public:
  /// The scalar 0.
  Tensor() = default;
  /// `elements` are row-major along `order`.
  Tensor(AxesRef order, Elements elements);

  /// Row-major along `order`, which has all of the tensor's axes. It repeats along any others.
  Elements read(AxesRef order) const;

  /// In the order that the tensor was made in.
  AxesRef getAxes() const { return axes; }
  const Elements &getElements() const { return elements; }
  Elements &getElements() { return elements; }

  std::optional<Extent> getExtent() const { return extent; }
  /// Overwrites the elements that do not exist with `filler`. Does nothing if it lacks the axis.
  void bound(Extent by, double filler);

private:
  Axes axes;
  Elements elements{0};
  std::optional<Extent> extent;
};

/// What an entry has computed so far.
using Values = llvm::DenseMap<mlir::Value, Tensor>;

} // namespace eve::interpreter
