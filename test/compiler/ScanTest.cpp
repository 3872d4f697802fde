// Compiled scans and their derivatives, at sizes that no vector, team or interval divides.
#include "test/support/Execution.h"
#include "test/support/Recurrences.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace eve::test {
namespace {

void expectToAgree(const NamedRecurrence &recurrence, const ScanSizes &sizes) {
  SCOPED_TRACE(llvm::formatv("{0} steps in intervals of {1}, {2} keys, {3} values", sizes.length,
                             sizes.interval, sizes.keys, sizes.values)
                   .str());
  TestProgram p;
  SmallVector<Value> results = recurrence.build(p, sizes);
  for (Value result : results)
    p.output(result);
  p.train(results);
  expectCompiledToAgree(p);
}

using Scan = testing::TestWithParam<NamedRecurrence>;

TEST_P(Scan, TakesRaggedSizes) {
  expectToAgree(GetParam(), {.length = 17, .keys = 17, .values = 5});
  expectToAgree(GetParam(), {.length = 3, .keys = 65, .values = 63, .interval = 2});
}

TEST_P(Scan, TakesAxesOfOnePosition) {
  expectToAgree(GetParam(), {.length = 1, .keys = 1, .values = 1, .heads = 1});
}

INSTANTIATE_TEST_SUITE_P(Kinds, Scan, testing::ValuesIn(getRecurrences()),
                         [](const auto &info) { return info.param.name; });

const NamedRecurrence &find(StringRef name) {
  return *llvm::find_if(getRecurrences(), [&](auto each) { return each.name == name; });
}

TEST(MatrixScan, TakesAnyInterval) {
  for (auto [length, interval] : {std::pair{63, 1}, {65, 17}, {65, 63}, {63, 65}})
    expectToAgree(find("DeltaRule"), {length, 4, 3, interval, /*heads=*/1});
}

TEST(MatrixScan, TakesTheUsualHeadSize) {
  expectToAgree(find("DeltaRule"), {.length = 18, .keys = 64, .values = 64, .heads = 1});
}

TEST(MatrixScan, TakesAStateThatNoSharedMemoryHolds) {
  expectToAgree(find("DeltaRule"), {.length = 3, .keys = 260, .values = 128, .heads = 1});
}

TEST(WideScan, IsCutIntoTiles) {
  expectToAgree(find("Diagonal"), {.length = 9, .keys = 1, .values = 3 * 70});
  expectToAgree(find("Selective"), {.length = 9, .keys = 4, .values = 3 * 70, .heads = 1});
}

TEST(ManyScans, ShareBlocks) {
  expectToAgree(find("Dense"), {.length = 2, .keys = 16, .values = 1, .heads = 1030});
}

} // namespace
} // namespace eve::test
