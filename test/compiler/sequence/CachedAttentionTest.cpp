#include "test/support/Execution.h"

namespace eve::test {
namespace {

TEST(CachedAttention, ReadsOnlyTheKeysThatItSees) {
  struct Case {
    int64_t length, position, window, keySize, valueSize;
  };
  for (auto [length, position, window, keySize, valueSize] : std::initializer_list<Case>{
           {1, 0, 0, 1, 1}, {150, 0, 0, 16, 16}, {150, 149, 0, 37, 19}, {150, 128, 70, 6, 33}}) {
    TestProgram program;
    AxisAttr pos = axis("pos", length), key = axis("key", keySize),
             value = axis("value", valueSize), kv = axis("kv", 2), group = axis("group", 3);
    auto loadCache = [&, position = position, window = window](AxisAttr channels) {
      Elements elements;
      for (int64_t index : llvm::seq(volume({kv, pos, channels}))) {
        int64_t distance = position - index / channels.getSize() % pos.getSize();
        bool isSeen = distance >= 0 && (window == 0 || distance < window);
        elements.push_back(isSeen ? static_cast<float>(program.dice.real()) : 0x1p100);
      }
      return program.load(Role::Cache, program.getF32Type(), {kv, pos, channels}, elements);
    };
    mlir::Value query = program.input({kv, group, key}), keys = loadCache(key),
                values = loadCache(value);
    mlir::Value at =
        program.load(Role::Input, program.getI32Type(), {}, {static_cast<double>(position)});
    program.output(CachedAttentionOp::create(
        program, query, keys, values, at,
        program.getAttr<AttentionAttr>(pos, key, value, /*causal=*/true, window),
        llvm::APFloat(0.7)));
    expectCompiledToAgree(program, getHostArchs().front());
  }
}

} // namespace
} // namespace eve::test
