// Random programs for property tests.
#pragma once

#include "test/support/TestProgram.h"

namespace eve::test {

enum class Smoothness : uint8_t {
  Any,
  /// No parameter sits on a tie and no gradient is stopped, so finite differences apply.
  Differentiable,
};

/// Fills `program` with a few dozen ops, drawn with its dice.
void buildRandomProgram(TestProgram &program, Smoothness smoothness = Smoothness::Any);

/// A limit for `-eve-chunk-loss` that cuts the program's largest dot into about `pieces`.
int64_t getChunkBytes(const TestProgram &program, int64_t pieces);

/// Calls `check` with a random program for each of the seeds 0 to `count` - 1, and prints the seed
/// and the program if it fails. For a longer run, set EVE_TEST_SEEDS to `FIRST..END`; for one
/// program, to its seed.
void forRandomPrograms(int64_t count, Smoothness smoothness,
                       llvm::function_ref<void(TestProgram &)> check);
/// The same for the programs that `build` draws.
void forPrograms(int64_t count, llvm::function_ref<void(TestProgram &)> build,
                 llvm::function_ref<void(TestProgram &)> check);

} // namespace eve::test
