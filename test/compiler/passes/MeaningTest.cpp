// No pass changes what a program computes.
#include "compiler/analysis/Backward.h"
#include "compiler/passes/Passes.h"
#include "test/support/Interpretation.h"
#include "test/support/RandomProgram.h"

#include "mlir/Transforms/Passes.h"

#include <set>

using namespace mlir;

namespace eve::test {
namespace {

TEST(Meaning, SurvivesEachPass) {
  forRandomPrograms(100, Smoothness::Any, [](TestProgram &program) {
    Expectation expectation = Expectation::inFp64(program);
    OwningOpRef<ModuleOp> module = program.cloneModule();
    std::array passes = {
        createCanonicalizerPass(),   createCSEPass(),
        createDispatchExpertsPass(), createAutodiffPass(),
        createCanonicalizerPass(),   createCSEPass(),
        createFoldAddendsPass(),     createChunkLossPass({.chunkBytes = getChunkBytes(program, 3)}),
        createDecomposePass(),       createCanonicalizerPass()};
    for (std::unique_ptr<Pass> &pass : passes) {
      SCOPED_TRACE(pass->getArgument().str());
      ASSERT_TRUE(runPass(*module, std::move(pass)));
      ASSERT_TRUE(expectation.isMetBy(interpret(*module, program.start)));
    }
  });
}

/// Makes layers of runs of ops, as a list of members would.
void nameLayers(TestProgram &program, ModuleOp module) {
  int64_t layer = 0;
  for (EntryOp entry : module.getOps<EntryOp>()) {
    for (Operation &op : *entry.getBody()) {
      layer += program.dice.between(0, 15) == 0 ? 1 : 0;
      op.setLoc(NameLoc::get(program.getStringAttr("layers." + Twine(layer))));
    }
  }
}

TEST(Meaning, SurvivesRecomputation) {
  int64_t copies = 0;
  forRandomPrograms(100, Smoothness::Any, [&](TestProgram &program) {
    Expectation expectation = Expectation::inFp64(program);
    OwningOpRef<ModuleOp> module = program.cloneModule();
    nameLayers(program, *module);
    std::array passes = {createDispatchExpertsPass(), createAutodiffPass(), createDecomposePass(),
                         createRecomputePass({.price = 1 << program.dice.between(0, 20)})};
    for (std::unique_ptr<Pass> &pass : passes)
      ASSERT_TRUE(runPass(*module, std::move(pass)));
    ASSERT_TRUE(expectation.isMetBy(interpret(*module, program.start)));
    module->walk([&](Operation *op) { copies += isRecomputed(op->getLoc()) ? 1 : 0; });
  });
  EXPECT_GT(copies, 100);
}

TEST(RandomPrograms, HaveEveryOpAndFunction) {
  std::set<std::string> missing;
  for (RegisteredOperationName name : getContext().getRegisteredOperationsByDialect("eve"))
    missing.insert(name.getStringRef().str());
  for (uint32_t function : llvm::seq_inclusive(0U, getMaxEnumValForFunction()))
    missing.insert(stringifyFunction(static_cast<Function>(function)).str());

  for (uint64_t seed : llvm::seq(300)) {
    TestProgram program(seed);
    buildRandomProgram(program);
    program.getModule().walk([&](Operation *op) {
      missing.erase(op->getName().getStringRef().str());
      if (auto map = dyn_cast<MapOp>(op))
        missing.erase(stringifyFunction(map.getFunction()).str());
    });
  }
  // Passes make these, or they concern a mesh.
  EXPECT_EQ(missing, (std::set<std::string>{
                         "eve.all_gather", "eve.all_reduce", "eve.all_to_all", "eve.attention_grad",
                         "eve.bound", "eve.cached_attention", "eve.fusion", "eve.gather_shares",
                         "eve.reduce_scatter", "eve.scan_grad", "eve.shard", "eve.sum_shares",
                         "eve.take_share"}));
}

} // namespace
} // namespace eve::test
