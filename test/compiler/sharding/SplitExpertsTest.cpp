// Ranks that share their experts compute what one device does with each rank's inputs in turn.
#include "compiler/passes/Passes.h"
#include "compiler/sharding/Passes.h"
#include "runtime/program/Abi.h"
#include "test/support/Interpretation.h"
#include "test/support/RandomExperts.h"
#include "test/support/RandomProgram.h"
#include "test/support/Ranks.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace eve::test {
namespace {

/// A program, with inputs and an expectation for each rank of `ep`.
class Job {
public:
  Job(TestProgram &program, int64_t ranks) : program(program), module(program.cloneModule()) {
    for (int64_t rank = 0; rank < ranks; ++rank) {
      starts.push_back(program.start);
      ends.push_back(interpret(program.getModule(), program.start));
      expectations.push_back(Expectation::inFp64(program));
      shuffleInputs();
    }
  }

  ModuleOp getModule() const { return *module; }

  /// Declares a stack along `expert` in the variables that `isStack` accepts, and their gradients.
  void shard(AxisAttr expert, function_ref<bool(VariableOp)> isStack) {
    for (VariableOp variable : module->getOps<VariableOp>()) {
      if (!llvm::is_contained({Role::Parameter, Role::State}, variable.getRole()) ||
          !hasAll(variable.getOrder(), expert) || !isStack(variable))
        continue;
      variable.setStack(AxesRef(expert));
      if (FlatSymbolRefAttr gradient = variable.getGradientAttr())
        module->lookupSymbol<VariableOp>(gradient).setStack(AxesRef(expert));
    }
    ShardOp::create(declarations, expert, Group::Ep);
  }

  void shardOverTp(AxisAttr axis, AxisAttr sequence) {
    ShardOp::create(declarations, axis, Group::Tp);
    VariableOp::create(declarations, abi::variable::kTokens, Role::Input, declarations.getI32Type(),
                       sequence);
  }

  void split(int64_t tp) {
    runPasses({createDispatchExpertsPass(), createAutodiffPass(), createCanonicalizerPass(),
               createCSEPass(), sharding::createPartitionPass({tp}), createCanonicalizerPass(),
               createCSEPass(), sharding::createSplitExpertsPass({std::ssize(starts)})});
  }

  void checkBeforeAndAfterLowering() {
    ASSERT_NO_FATAL_FAILURE(check());
    SCOPED_TRACE("after the passes that follow");
    runPasses({createCanonicalizerPass(), createCSEPass(), createFoldAddendsPass(),
               createDecomposePass(), createCanonicalizerPass(), createCSEPass(),
               createAssignLayoutsPass(), createFusePass()});
    check();
  }

private:
  template <size_t Count>
  void runPasses(std::unique_ptr<Pass> (&&passes)[Count]) {
    for (std::unique_ptr<Pass> &pass : passes)
      ASSERT_TRUE(runPass(*module, std::move(pass)));
  }

  void shuffleInputs() {
    for (VariableOp variable : module->getOps<VariableOp>()) {
      Elements &elements = program.start.at(variable.getSymName().str());
      if (variable.getElement().isInteger(64) && variable.getRole() == Role::Input)
        elements = {interpreter::fromKey(program.dice.between(1, 99))};
      else if (variable.getRole() == Role::Input)
        llvm::copy(program.dice.shuffled(elements), elements.begin());
    }
  }

  void check() {
    interpreter::MeshInterpreter ranks(*module);
    SmallVector<SmallVector<int64_t>> members(starts.size());
    for (int64_t rank : llvm::seq(ranks.size())) {
      int64_t index = ranks.getPlace(rank).getIndex(runtime::kEp);
      members[index].push_back(rank);
      distribute(*module, starts[index], ranks, rank);
    }
    ASSERT_TRUE(succeeded(ranks.run(TestProgram::kEntry)));

    Variables joint, own;
    for (const auto &[name, elements] : program.start) {
      auto variable = module->lookupSymbol<VariableOp>(name);
      (isGradient(name) || variable.getSplit(Group::Ep) ? joint : own)[name] = elements;
    }
    joint = collect(*module, joint, ranks, llvm::to_vector(llvm::seq(ranks.size())));
    for (size_t index : llvm::seq(starts.size())) {
      Variables found = collect(*module, own, ranks, members[index]);
      found.merge(withoutOthers(joint, index));
      ASSERT_TRUE(expectations[index].isMetBy(found)) << "on rank " << index << " of ep";
    }
  }

  bool isGradient(StringRef name) const {
    return getModule().lookupSymbol<VariableOp>(name).getRole() == Role::Gradient;
  }

  /// Takes from the gradients what one device adds for the inputs of the other ranks.
  Variables withoutOthers(Variables joint, size_t index) const {
    for (auto &[name, totals] : joint)
      for (size_t other : llvm::seq(starts.size()))
        if (other != index && isGradient(name))
          for (auto [total, before, after] :
               llvm::zip_equal(totals, starts[other].at(name), ends[other].at(name)))
            total -= after - before;
    return joint;
  }

  TestProgram &program;
  OwningOpRef<ModuleOp> module;
  ImplicitLocOpBuilder declarations =
      ImplicitLocOpBuilder::atBlockBegin(module->getLoc(), module->getBody());
  std::vector<Variables> starts, ends;
  std::vector<Expectation> expectations;
};

bool movesWeights(ModuleOp module) {
  return module
      .walk([](CollectiveOpInterface op) {
        bool moves = op.getGroup() == Group::Ep && !isa<AllToAllOp>(op) &&
                     elementOf(op->getOperand(0)).isF32();
        return moves ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

TEST(SplitExperts, KeepsTheMeaningOfRandomExperts) {
  ScopedDiagnosticHandler ignoreWarnings(&getContext(), [](Diagnostic &diagnostic) {
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning);
  });
  ExpertModel model{};
  forPrograms(
      60, [&](TestProgram &program) { model = buildRandomExperts(program); },
      [&](TestProgram &program) {
        Job job(program, model.ranks);
        job.shard(model.expert, [&](VariableOp variable) {
          return model.stacks.contains(variable.getSymName());
        });
        job.shardOverTp(model.ffn, model.pos);
        int64_t tp = program.dice.between(1, 2);
        ASSERT_NO_FATAL_FAILURE(job.split(tp));
        // The masks of padding can hide that a gradient is a sum over rows.
        if (!model.needsWholeStacks && model.ffn.getSize() % tp == 0)
          EXPECT_FALSE(movesWeights(job.getModule()));
        job.checkBeforeAndAfterLowering();
      });
}

TEST(SplitExperts, KeepsTheMeaningOfAnyUseOfAStack) {
  int splits = 0;
  forRandomPrograms(100, Smoothness::Any, [&](TestProgram &program) {
    DenseSet<StringRef> stored;
    program.getModule().walk([&](StoreOp store) { stored.insert(store.getVariable()); });
    auto isKept = [&](VariableOp variable) { return !stored.contains(variable.getSymName()); };
    int64_t ranks = program.dice.between(2, 3);
    Axes axes;
    for (VariableOp variable : program.getModule().getOps<VariableOp>())
      for (AxisAttr axis : variable.getOrder())
        if (variable.getRole() == Role::Parameter && isKept(variable) &&
            axis.getSize() % ranks == 0)
          axes.push_back(axis);
    if (axes.empty())
      return;
    ++splits;
    Job job(program, ranks);
    job.shard(program.dice.oneOf(axes), isKept);
    ASSERT_NO_FATAL_FAILURE(job.split(1));
    job.checkBeforeAndAfterLowering();
  });
  if (!std::getenv("EVE_TEST_SEEDS"))
    EXPECT_GT(splits, 30);
}

} // namespace
} // namespace eve::test
