// Ranks that split a program compute what one device does.
#include "compiler/passes/Passes.h"
#include "compiler/sharding/Passes.h"
#include "runtime/program/Abi.h"
#include "test/support/Interpretation.h"
#include "test/support/RandomProgram.h"
#include "test/support/Ranks.h"

#include "mlir/Transforms/Passes.h"

#include <set>

using namespace mlir;

namespace eve::test {
namespace {

/// Asks for some axes of the variables to be split, and mostly makes another one the sequence.
/// False if there is none to split.
bool addShardLines(ModuleOp module, Dice &dice) {
  Axes axes;
  for (VariableOp variable : module.getOps<VariableOp>())
    if (variable.getRole() == Role::Parameter || variable.getRole() == Role::State)
      axes = unite(axes, variable.getOrder());
  if (axes.empty())
    return false;
  auto b = ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  for (AxisAttr axis : unite(dice.oneOf(axes), dice.someOf(axes, 25)))
    ShardOp::create(b, unite(axis, dice.someOf(axes, 10)), Group::Tp);
  if (dice.percent(80))
    VariableOp::create(b, abi::variable::kTokens, Role::Input, b.getI32Type(), dice.oneOf(axes));
  return true;
}

Variables interpretOnRanks(ModuleOp module, const Variables &start) {
  interpreter::MeshInterpreter ranks(module);
  auto all = llvm::to_vector(llvm::seq(ranks.size()));
  for (int64_t rank : all)
    distribute(module, start, ranks, rank);
  EXPECT_TRUE(succeeded(ranks.run(TestProgram::kEntry)));
  return collect(module, start, ranks, all);
}

TEST(Partition, KeepsTheMeaningOfRandomPrograms) {
  ScopedDiagnosticHandler ignoreWarnings(&getContext(), [](Diagnostic &diagnostic) {
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning);
  });
  std::set<std::string> collectives;
  forRandomPrograms(150, Smoothness::Any, [&](TestProgram &program) {
    Expectation expectation = Expectation::inFp64(program);
    OwningOpRef<ModuleOp> module = program.cloneModule();
    if (!addShardLines(*module, program.dice))
      return;
    for (auto create : {createDispatchExpertsPass, createAutodiffPass})
      ASSERT_TRUE(runPass(*module, create()));
    ASSERT_TRUE(runPass(*module, sharding::createPartitionPass({program.dice.between(2, 4)})));
    module->walk(
        [&](CollectiveOpInterface op) { collectives.insert(op->getName().stripDialect().str()); });
    ASSERT_TRUE(expectation.isMetBy(interpretOnRanks(*module, program.start)));

    SCOPED_TRACE("after the passes that follow");
    std::array passes = {
        createCanonicalizerPass(), createCSEPass(),
        createFoldAddendsPass(),   createChunkLossPass({.chunkBytes = getChunkBytes(program, 6)}),
        createDecomposePass(),     createCanonicalizerPass(),
        createAssignLayoutsPass(), createFusePass()};
    for (std::unique_ptr<Pass> &pass : passes)
      ASSERT_TRUE(runPass(*module, std::move(pass)));
    ASSERT_TRUE(expectation.isMetBy(interpretOnRanks(*module, program.start)));
  });
  if (!std::getenv("EVE_TEST_SEEDS"))
    EXPECT_EQ(collectives, (std::set<std::string>{"all_gather", "all_reduce", "reduce_scatter"}));
}

} // namespace
} // namespace eve::test
