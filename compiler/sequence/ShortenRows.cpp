#include "compiler/sequence/Cutter.h"
#include "compiler/sequence/Passes.h"
#include "runtime/program/Abi.h"

#include <set>

using namespace mlir;

namespace eve::sequence {

#define GEN_PASS_DEF_SHORTENROWSPASS
#include "compiler/sequence/Passes.h.inc"

namespace names = abi::variable;

static Causality analyze(EntryOp entry, AxisAttr pos) {
  return {entry, pos, {names::kTokens, names::kTargets, names::kWeights, names::kLengths}};
}

static bool ignoresPadding(EntryOp entry, AxesRef tokens) {
  Causality causality = analyze(entry, tokens.back());
  auto hasTokens = [&](Value operand) { return hasAll(axesOf(operand), tokens); };
  return llvm::all_of(*entry.getBody(), [&](Operation &op) {
    if (isa<StoreOp>(op))
      return causality.getReach(&op) == Reach::Own;
    return !causality.dependsOnTokens(&op) ||
           llvm::is_contained({Reach::Own, Reach::Earlier}, causality.getReach(&op)) ||
           (isa<ReduceOp, DotOp>(op) && llvm::any_of(op.getOperands(), hasTokens));
  });
}

namespace {

class Shortener final : public Cutter {
public:
  Shortener(EntryOp entry, const Causality &causality, AxisAttr kept)
      : Cutter(entry, causality, kept), kept(kept) {}

private:
  Value getPositions() override { return IotaOp::create(builder, kept); }
  Value slice(Value whole) override { return WindowOp::create(builder, whole, pos, kept, 0); }

  /// The op is about to go, so it can be made to name the new axis before it is copied.
  SmallVector<Value> cutAcross(Operation *op) override {
    if (auto attention = dyn_cast<AttentionOp>(op)) {
      AttentionAttr spec = attention.getSpec();
      attention.setSpecAttr(builder.getAttr<AttentionAttr>(
          kept, spec.getKeyAxis(), spec.getValueAxis(), spec.getCausal(), spec.getWindow()));
    } else if (auto scan = dyn_cast<ScanOp>(op)) {
      scan.setAxisAttr(kept);
    } else if (auto window = dyn_cast<WindowOp>(op)) {
      window.setFromAttr(kept);
      window.setToAttr(kept);
    }
    return cloneWithOperands(builder, op, getPieces(op->getOperands()), pos, kept)->getResults();
  }

  AxisAttr kept;
};

struct ShortenRowsPass : impl::ShortenRowsPassBase<ShortenRowsPass> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    auto tokens = symbols.lookup<VariableOp>(names::kTokens);
    if (!tokens || !symbols.lookup(names::kLengths))
      return;
    for (StringRef name : {abi::entry::kMicroStep, abi::entry::kEval})
      if (auto entry = symbols.lookup<EntryOp>(name);
          entry && ignoresPadding(entry, tokens.getOrder()))
        addCopies(entry, tokens.getOrder().back());
  }

  /// Each costs compile time, so they lie further apart where little is left to save.
  std::set<int64_t> chooseLengths(int64_t block) const {
    std::set<int64_t> lengths;
    for (int64_t sixteenths : {12, 8, 6, 4, 2, 1})
      if (int64_t length = llvm::divideCeilSigned(block * sixteenths, 16 * unit) * unit;
          length < block)
        lengths.insert(length);
    return lengths;
  }

  void addCopies(EntryOp entry, AxisAttr pos) {
    OpBuilder builder(entry);
    for (int64_t length : chooseLengths(pos.getSize())) {
      builder.setInsertionPointAfter(entry);
      auto copy = cast<EntryOp>(builder.clone(*entry));
      copy.setSymName((entry.getSymName() + "." + Twine(length)).str());
      Causality causality = analyze(copy, pos);
      Shortener(copy, causality, builder.getAttr<AxisAttr>("%pos", length)).run();
    }
  }
};

} // namespace
} // namespace eve::sequence
