// Running a model on fewer positions gives what its whole block gives.
#include "compiler/passes/Passes.h"
#include "compiler/sequence/Passes.h"
#include "frontends/dsl/Frontend.h"
#include "runtime/program/Abi.h"
#include "test/support/Interpretation.h"

#include "mlir/Transforms/Passes.h"

#include <filesystem>
#include <gmock/gmock.h>

using namespace mlir;

namespace eve::test {
namespace {

using interpreter::Interpreter;
using namespace abi::entry;
using namespace abi::variable;

constexpr int kBlock = 8, kVocab = 11;
const std::filesystem::path kRoot = EVE_ROOT;

/// With small values for whichever of these consts it has.
OwningOpRef<ModuleOp> importSmall(const std::filesystem::path &path) {
  const std::map<StringRef, int> sizes{
      {"n_layer", 2},    {"n_embd", 8},          {"n_head", 2},
      {"n_kv_head", 1},  {"head_size", 4},       {"ffn_size", 6},
      {"top_k", 2},      {"num_experts", 3},     {"adapter_size", 3},
      {"lora_rank", 2},  {"vocab_size", kVocab}, {"speech_vocab_size", 5},
      {"batch_size", 2}, {"block_size", kBlock}, {"n_positions", kBlock + 2},
      {"w_rank", 2},     {"a_rank", 2},          {"v_rank", 2},
      {"g_rank", 2}};
  OwningOpRef<ModuleOp> module = dsl::importModel(path.string(), {}, getContext(), llvm::errs());
  std::vector<dsl::Define> defines;
  for (auto pair :
       (*module)->getAttrOfType<ArrayAttr>(module_attr::kConsts).getAsRange<ArrayAttr>())
    if (auto size = sizes.find(cast<StringAttr>(pair[0])); size != sizes.end())
      defines.push_back({size->first.str(), std::to_string(size->second)});
  module = dsl::importModel(path.string(), {defines}, getContext(), llvm::errs());
  EXPECT_TRUE(runPass(*module, createCanonicalizerPass()));
  return module;
}

/// The same weights and tokens each time. None is zero, as some starting values are.
Interpreter start(ModuleOp module) {
  Interpreter interpreter(module);
  Dice dice(1);
  for (VariableOp variable : module.getOps<VariableOp>())
    if (variable.getRole() == Role::Parameter)
      llvm::for_each(interpreter[variable.getSymName()], [&](double &x) { x = dice.real(); });
  for (StringRef name : {kPrompt, kTokens, kTargets})
    for (double &id : interpreter[name])
      id = static_cast<double>(dice.between(0, kVocab - 1));
  return interpreter;
}

Elements getLogits(Interpreter &interpreter, StringRef entry, int position) {
  interpreter[kPosition] = {static_cast<double>(position)};
  EXPECT_TRUE(succeeded(interpreter.run(entry)));
  return interpreter[kLogits];
}

auto isCloseTo(const Elements &expected) {
  return testing::Pointwise(testing::DoubleNear(1e-9), expected);
}

TEST(CacheGeneration, GivesTheLogitsOfTheWholeBlock) {
  std::vector paths{kRoot / "test/e2e/Inputs/remembering.dsl"};
  for (const std::filesystem::path &path : std::filesystem::directory_iterator(kRoot / "models"))
    if (path.extension() == ".dsl")
      paths.push_back(path);
  for (const std::filesystem::path &path : paths) {
    SCOPED_TRACE(path.filename());
    OwningOpRef<ModuleOp> whole = importSmall(path), cached = whole->clone();
    ASSERT_TRUE(runPass(*cached, sequence::createCacheGenerationPass()));
    Interpreter uncached = start(*whole), stepping = start(*cached), prefilled = start(*cached);
    constexpr int kPromptEnd = 1;
    getLogits(prefilled, kPrefill, kBlock - 1); // What it leaves must not matter.
    for (int position : llvm::seq(kBlock)) {
      Elements expected = getLogits(uncached, kPredict, position);
      EXPECT_THAT(getLogits(stepping, kDecode, position), isCloseTo(expected));
      if (position >= kPromptEnd)
        EXPECT_THAT(getLogits(prefilled, position == kPromptEnd ? kPrefill : kDecode, position),
                    isCloseTo(expected));
    }
  }
}

TEST(ShortenRows, KeepsLossesAndGradients) {
  for (const char *path : {"test/e2e/Inputs/dialogue.dsl", "models/rwkv7_tts.dsl"}) {
    SCOPED_TRACE(path);
    OwningOpRef<ModuleOp> module = importSmall(kRoot / path);
    ASSERT_TRUE(runPass(*module, sequence::createShortenRowsPass({.unit = 1})));
    ASSERT_TRUE(runPass(*module, createAutodiffPass()));
    auto run = [&](const Twine &entry) {
      Interpreter interpreter = start(*module);
      for (VariableOp variable : module->getOps<VariableOp>())
        if (variable.getRole() == Role::Option) // Turns on dropout and extra losses.
          interpreter[variable.getSymName()] = {0.25};
      interpreter[kLengths] = {3, 2};
      interpreter[kShare] = {1};
      for (int scored : {1, 2, kBlock + 1})
        interpreter[kWeights][scored] = 1.0 / 3;
      EXPECT_TRUE(succeeded(interpreter.run(entry.str())));
      Elements results;
      for (VariableOp variable : module->getOps<VariableOp>())
        if (variable.getRole() == Role::Gradient || variable.getRole() == Role::Output)
          llvm::append_range(results, interpreter[variable.getSymName()]);
      return results;
    };
    for (StringRef entry : {kMicroStep, kEval})
      for (int length : {3, 6})
        EXPECT_THAT(run(entry + "." + Twine(length)), isCloseTo(run(entry)));
  }
}

} // namespace
} // namespace eve::test
