// Row kernels on bounded axes.
#include "test/support/Execution.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace eve::test {
namespace {

struct Sizes {
  int64_t capacity, extent, width;
};

class Bounded : public testing::TestWithParam<Sizes> {
protected:
  /// Loads a new variable, which has NaN wherever `row` does not exist.
  Value load(AxesRef order) {
    interpreter::Tensor tensor(order, Elements(volume(order)));
    for (double &element : tensor.getElements())
      element = static_cast<float>(p.dice.real());
    tensor.bound({row, static_cast<double>(GetParam().extent)}, NAN);
    return bound(p.load(Role::State, p.getF32Type(), order, tensor.getElements()));
  }

  Value bound(Value tensor) { return BoundOp::create(p, tensor, extent, row); }

  void overwrite(Value loaded, Value value) {
    auto source = loaded.getDefiningOp<BoundOp>().getInput().getDefiningOp<LoadOp>();
    StoreOp::create(p, value, source.getVariable());
  }

  /// What exists must be the interpreter's, and all else must be left as it was.
  void check() {
    Variables expected = interpret(p.getModule(), p.start);
    Variables found = runCompiled(p, getHostArchs().front());
    for (auto &[name, elements] : found) {
      for (auto [actual, wanted, before] :
           llvm::zip_equal(elements, expected[name], p.start[name])) {
        if (!std::isnan(wanted))
          continue;
        ASSERT_TRUE(actual == before || (std::isnan(actual) && std::isnan(before))) << name;
        actual = wanted;
      }
    }
    EXPECT_TRUE(Expectation::inFp32(p).isMetBy(found));
  }

  TestProgram p;
  AxisAttr row = axis("row", GetParam().capacity), lane = axis("lane", GetParam().width);
  Value extent = p.load(Role::Input, p.getI32Type(), {}, {static_cast<double>(GetParam().extent)});
};

// On a card the two updates are instances of one launch.
TEST_P(Bounded, UpdatesInPlaceAndSums) {
  Value rate = p.input({});
  for ([[maybe_unused]] int instance : {0, 1}) {
    Value weights = load({row, lane}), gradient = load({row, lane});
    p.output(p.sumTo(p.mul(gradient, gradient), {}));
    overwrite(weights, p.sub(weights, p.mul(rate, gradient)));
    overwrite(gradient, bound(p.zeros({row, lane})));
  }
  p.output(bound(p.zeros({row, lane})), {row, lane});
  check();
}

TEST_P(Bounded, NormalizesRowsInsideAnotherAxis) {
  AxisAttr batch = axis("batch", 2);
  Value x = load({batch, row, lane});
  Value y = p.mul(x, p.map(Function::Rsqrt, p.add(p.sumTo(p.mul(x, x), {batch, row}), p.real(1))));
  p.output(p.mul(y, p.input({lane})), {batch, row, lane});
  p.output(p.sumTo(y, {lane}));
  p.output(ReduceOp::create(p, Reduction::Max, x, {row}));
  p.output(p.mul(load({row, lane}), p.input({lane})), {row, lane});
  check();
}

TEST_P(Bounded, SwapsVariablesUnderAComputedExtent) {
  extent = p.map(Function::Max, extent, p.integer(0));
  Value first = load({row, lane}), second = load({lane, row});
  Value later = p.mul(first, p.sumTo(second, {}));
  overwrite(first, second);
  p.output(later, {row, lane});
  check();
}

INSTANTIATE_TEST_SUITE_P(Extents, Bounded,
                         testing::Values(Sizes{1, 0, 1}, Sizes{1, 1, 64}, Sizes{9, 0, 64},
                                         Sizes{70, 37, 1}, Sizes{5, 9, 6}, Sizes{600, 43, 64}));

} // namespace
} // namespace eve::test
