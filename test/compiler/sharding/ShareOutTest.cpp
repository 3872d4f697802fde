// Data ranks train as one device does, at every stage of ZeRO.
#include "compiler/interpreter/MeshInterpreter.h"
#include "compiler/passes/Passes.h"
#include "runtime/program/Abi.h"
#include "test/support/Execution.h"
#include "test/support/RandomProgram.h"

using namespace mlir;

namespace eve::test {
namespace {

/// Makes a training step of a program: its entry is the micro-step, and an update follows.
class Training {
public:
  explicit Training(TestProgram &program)
      : b(program), microStep(*program.getModule().getOps<EntryOp>().begin()) {
    for (StoreOp store : llvm::to_vector(microStep.getOps<StoreOp>()))
      if (lookup(store.getVariable()).getRole() != Role::Output)
        store.erase();
    b.setInsertionPointToStart(microStep.getBody());
    Value weight = b.load(Role::Input, b.getF32Type(), {}, {1});
    weightName = getName(weight).str();
    for (BackwardOp backward : microStep.getOps<BackwardOp>()) {
      b.setInsertionPoint(backward);
      backward.getObjectiveMutable().set(b.mul(backward.getObjective(), weight));
    }
    addUpdate();
    module = b.cloneModule();
    module->lookupSymbol<EntryOp>(TestProgram::kEntry).setSymName(abi::entry::kMicroStep);
    joinEntries();
  }

  /// Each micro-step of each rank has another weight, and together they have that of one device.
  void drive(runtime::Device &device, const runtime::Place &place, int64_t microSteps) const {
    int64_t count = microSteps * place.dp;
    for (int64_t step : llvm::seq(microSteps)) {
      int64_t number = 1 + step * place.dp + place.getIndex(runtime::kDp);
      device.set(weightName,
                 static_cast<float>(2 * number) / static_cast<float>(count * (count + 1)));
      device.setLastMicroStep(step + 1 == microSteps);
      device.run(abi::entry::kMicroStep);
    }
    device.run(abi::entry::kUpdate);
    device.set(weightName, 1.0F);
  }

  /// With both entries. The test program is left with one that does the work of both.
  OwningOpRef<ModuleOp> module;

private:
  static StringRef getName(Value load) { return load.getDefiningOp<LoadOp>().getVariable(); }
  VariableOp lookup(StringRef name) const { return b.getModule().lookupSymbol<VariableOp>(name); }

  void addUpdate() {
    b.setInsertionPointAfter(microStep);
    update = EntryOp::create(b, abi::entry::kUpdate);
    b.setInsertionPointToStart(update.getBody());
    auto trained = llvm::filter_to_vector(b.getModule().getOps<VariableOp>(), [](VariableOp each) {
      return each.getGradient().has_value();
    });
    Value squares = b.real(1);
    for (VariableOp parameter : trained) {
      Value gradient = LoadOp::create(b, lookup(*parameter.getGradient()));
      llvm::fill(b.start[getName(gradient).str()], 0);
      squares = b.add(squares, b.sumTo(b.mul(gradient, gradient), {}));
    }
    Value norm = b.map(Function::Sqrt, squares);
    b.output(norm);
    for (VariableOp parameter : trained) {
      Value gradient = LoadOp::create(b, lookup(*parameter.getGradient()));
      Value step = optimize(b.div(gradient, norm), parameter.getOrder());
      StoreOp::create(b, b.sub(LoadOp::create(b, parameter), step), parameter.getSymName());
      StoreOp::create(b, b.zeros(parameter.getOrder()), getName(gradient));
    }
  }

  Value optimize(Value step, AxesRef order) {
    auto remember = [&](Value value, AxesRef kept) {
      Elements start(volume(kept));
      std::ranges::generate(start, [&] { return static_cast<float>(b.dice.real()); });
      Value old = b.load(Role::State, b.getF32Type(), kept, start);
      Value next = b.add(b.mul(old, b.real(0.5)), value);
      StoreOp::create(b, next, getName(old));
      return std::pair(old, next);
    };
    if (b.dice.percent(60))
      step = remember(step, order).second;
    // In an order of its own, and read again after its new value is known.
    if (b.dice.percent(25))
      step = b.add(step, remember(step, b.dice.shuffled(order)).first);
    // Not elementwise.
    if (b.dice.percent(30)) {
      Axes kept(b.dice.someOf(order));
      step = b.add(step, remember(b.sumTo(b.mul(step, step), kept), kept).second);
    }
    if (b.dice.percent(20))
      step = b.select(b.map(Function::Lt, step, b.real(0)), b.mul(step, b.real(0.5)), step);
    return step;
  }

  void joinEntries() {
    EXPECT_TRUE(runPass(b.getModule(), createAutodiffPass()));
    llvm::StringMap<Value> gradients;
    for (StoreOp store : llvm::to_vector(microStep.getOps<StoreOp>())) {
      if (lookup(store.getVariable()).getRole() == Role::Gradient) {
        gradients[store.getVariable()] = store.getValue();
        store.erase();
      }
    }
    for (LoadOp load : update.getOps<LoadOp>())
      if (Value gradient = gradients.lookup(load.getVariable()))
        load.replaceAllUsesWith(gradient);
    Block *body = microStep.getBody();
    body->getOperations().splice(body->end(), update.getBody()->getOperations());
    update.erase();
  }

  TestProgram &b;
  EntryOp microStep, update;
  std::string weightName;
};

/// False if no parameter has an axis.
bool addShardLine(ModuleOp module, Dice &dice) {
  Axes axes;
  for (VariableOp variable : module.getOps<VariableOp>())
    if (variable.getRole() == Role::Parameter)
      axes = unite(axes, variable.getOrder());
  if (axes.empty())
    return false;
  auto b = ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  ShardOp::create(b, Axes{dice.oneOf(axes)}, Group::Tp);
  return true;
}

TEST(ShareOut, TrainsRandomProgramsAsOneDeviceDoes) {
  if (getHostArchs().front() == kCuda)
    GTEST_SKIP() << "its ranks are threads on the CPU";
  ScopedDiagnosticHandler ignoreWarnings(&getContext(), [](Diagnostic &diagnostic) {
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning);
  });
  forRandomPrograms(24, Smoothness::Differentiable, [](TestProgram &program) {
    Dice &dice = program.dice;
    CompileOptions options{.chunkBytes = getChunkBytes(program, dice.between(1, 3))};
    Training training(program);
    options.mesh.zero = dice.oneOf({0, 1, 1, 2, 2, 3, 3, 3});
    options.mesh.tp = dice.percent(30) && addShardLine(*training.module, dice) ? 2 : 1;
    options.bucketBytes = dice.oneOf({1, 4096, 0});
    int64_t dp = dice.oneOf({1, 2, 2, 3, 3}), microSteps = dice.between(1, 3);
    SCOPED_TRACE(llvm::formatv("zero={0} tp={1} dp={2} bucket-bytes={3} micro-steps={4}",
                               options.mesh.zero, options.mesh.tp, dp, options.bucketBytes,
                               microSteps)
                     .str());
    Variables end = runOnRanks(*training.module, options, dp, program.start,
                               [&](runtime::Device &device, const runtime::Place &place) {
                                 training.drive(device, place, microSteps);
                               });
    EXPECT_TRUE(Expectation::inFp32(program).isMetBy(end));
  });
}

TEST(ShareOut, DealsWholeUnitsUntilTheElementsRunOut) {
  TestProgram b;
  Axes order{axis("n", 70)}, share{axis("block", 35), axis("lane", 2)};
  Value x = b.input(order), mine = TakeShareOp::create(b, x, Group::Dp, order, share);
  b.output(mine, share);
  Value sum = SumSharesOp::create(b, x, Group::Dp, order, share);
  b.output(GatherSharesOp::create(b, sum, Group::Dp, share, order));
  auto names = llvm::map_to_vector(b.getModule().getOps<VariableOp>(),
                                   [](VariableOp each) { return each.getSymName(); });

  interpreter::MeshInterpreter ranks(b.getModule(), 3);
  for (int rank : {0, 1, 2})
    for (int index : llvm::seq(70))
      ranks[rank][names[0]][index] = 100 * rank + index;
  ASSERT_TRUE(succeeded(ranks.run(TestProgram::kEntry)));

  EXPECT_EQ(ranks[0][names[1]][63], 63);
  EXPECT_TRUE(std::isnan(ranks[0][names[1]][64]));
  EXPECT_EQ(ranks[1][names[1]][5], 169);
  EXPECT_TRUE(std::isnan(ranks[1][names[1]][6]));
  EXPECT_TRUE(std::isnan(ranks[2][names[1]][0]));
  for (int rank : {0, 1, 2})
    for (int index : llvm::seq(70))
      EXPECT_EQ(ranks[rank][names[2]][index], 300 + 3 * index);
}

} // namespace
} // namespace eve::test
