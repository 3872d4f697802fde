#include "compiler/driver/Budget.h"

#include "compiler/driver/Launch.h"
#include "compiler/driver/Ledger.h"
#include "compiler/driver/Table.h"
#include "runtime/support/Text.h"

using namespace mlir;

namespace eve {

using runtime::formatBytes;

namespace {

struct Trial {
  Launch launch;
  Ledger ledger;
  int64_t batchSize;
  int64_t layers;
};

/// Only the last compile speaks, so that a warning shows once.
std::optional<Trial> tryOut(ModuleOp model, CompileOptions options, int64_t ranks) {
  ScopedDiagnosticHandler silence(model.getContext(), [](Diagnostic &) {});
  int64_t layers = 1;
  options.afterStage = [&](StringRef stage, ModuleOp current) {
    if (stage != "autodiff")
      return;
    SymbolTable symbols(current);
    for (EntryOp entry : current.getOps<EntryOp>())
      layers = std::max(layers, ForwardPass(entry, symbols).countLayers());
  };
  OwningOpRef<ModuleOp> copy = model.clone();
  FailureOr<program::Program> program = planProgram(*copy, options);
  if (failed(program))
    return std::nullopt;
  Launch launch(*program, ranks);
  return Trial{launch, countCosts(*copy, launch.mesh, 1), program->batch_size(), layers};
}

/// The first of `count` choices for which `fits` holds, given that it holds for all later ones.
int64_t findFirst(int64_t count, function_ref<bool(int64_t)> fits) {
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    int64_t middle = (low + high) / 2;
    if (fits(middle))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

class Fitter {
public:
  Fitter(ModuleOp model, const CompileOptions &usual, const Budget &budget, int64_t layers)
      : model(model), usual(usual), budget(budget), layers(layers),
        topRung(1 + layers * llvm::Log2_64(Prices::kHighest / Prices::kLow)),
        leanest(getRung(budget.choosesRecomputation ? topRung : 0)) {}

  llvm::Expected<CompileOptions> fit(Rebatcher rebatch) {
    std::optional<Trial> lean = tryOut(model, leanest, budget.ranks);
    if (!lean)
      return leanest;
    if (lean->launch.getPeakBytes() > budget.bytes)
      return llvm::createStringError(explain(*lean) + suggest(*lean, rebatch));
    return getRung(findFirst(topRung, [&](int64_t rung) {
      return rung > 0 && fits(model, getRung(rung), budget.ranks);
    }));
  }

private:
  /// Each rung takes longer than the one below it. The first step up cuts the loss into smaller
  /// chunks, and each further one doubles the price of a byte in one more layer.
  CompileOptions getRung(int64_t rung) const {
    CompileOptions options = usual;
    if (rung > 0) {
      options.chunkBytes = getChunkBytes(usual) / 4;
      options.prices = {Prices::kLow << ((rung - 1) / layers), (rung - 1) % layers};
    }
    return options;
  }

  bool fits(ModuleOp variant, const CompileOptions &options, int64_t ranks) const {
    std::optional<Trial> trial = variant ? tryOut(variant, options, ranks) : std::nullopt;
    return trial && trial->launch.getPeakBytes() <= budget.bytes;
  }

  std::string explain(const Trial &trial) const {
    constexpr size_t kShown = 6;
    const runtime::MemoryUse &memory = trial.launch.getFullest();
    std::multimap<int64_t, std::string, std::greater<>> consumers{
        {memory.parameters, "weights"},
        {memory.gradients, "gradients"},
        {memory.state, "optimizer state"},
        {trial.launch.processBytes, "the process itself"}};
    for (const auto &[source, cost] : trial.ledger)
      consumers.emplace(cost.peakBytes, "activations of " + source.describe());
    std::vector<Row> rows;
    for (const auto &[bytes, name] : consumers)
      if (bytes > 0 && rows.size() < kShown)
        rows.push_back({"  " + name, formatBytes(bytes)});

    std::string text = llvm::formatv(
        "the model does not fit in --memory {0}: a rank needs {1}{2}. The largest parts are:",
        formatBytes(budget.bytes), formatBytes(trial.launch.getPeakBytes()),
        budget.choosesRecomputation ? ", even when all layers are recomputed" : "");
    llvm::raw_string_ostream out(text);
    printTable(rows, out);
    return text;
  }

  std::string suggest(const Trial &trial, Rebatcher rebatch) const {
    std::vector<std::string> cures;
    auto tryChange = [&](const Twine &flags, int64_t ranks,
                         function_ref<void(MeshOptions &)> edit) {
      CompileOptions options = leanest;
      edit(options.mesh);
      bool works = fits(model, options, ranks);
      if (works)
        cures.push_back(flags.str());
      return works;
    };
    if (!budget.choosesRecomputation && fits(model, getRung(topRung), budget.ranks))
      cures.emplace_back("--recompute auto");
    if (int64_t size = findBatchSize(trial.batchSize, rebatch))
      cures.push_back(llvm::formatv("-D batch_size={0}, with a larger --grad-accum", size));
    const MeshOptions &mesh = leanest.mesh;
    for (int stage = mesh.zero + 1; stage <= 3 && budget.ranks > mesh.tp; ++stage)
      if (tryChange("--zero " + Twine(stage), budget.ranks, [&](auto &m) { m.zero = stage; }))
        break;
    if (leanest.target == TargetKind::Cuda && !mesh.offloadsOptimizer)
      tryChange("--offload optimizer", budget.ranks, [](auto &m) { m.offloadsOptimizer = true; });
    for (auto [name, axis] :
         {std::pair("tp", &MeshOptions::tp), std::pair("ep", &MeshOptions::ep)}) {
      for (int64_t size = 2 * mesh.*axis; size <= kWidestAxis; size *= 2) {
        MeshOptions wider = mesh;
        wider.*axis = size;
        int64_t ranks = llvm::alignTo(budget.ranks, wider.ep * wider.tp);
        if (tryChange(llvm::formatv("--mesh {0}={1}, on {2} ranks", name, size, ranks), ranks,
                      [&](auto &m) { m = wider; }))
          break;
      }
    }
    if (cures.empty())
      return "No one change of batch, mesh or ZeRO stage makes it fit. Try several at once, such "
             "as "
             "--zero 3 with more --ranks and a smaller batch, or a shorter block_size";
    return "It would fit with any one of:\n  " + llvm::join(cures, "\n  ");
  }

  /// The largest that fits, or 0.
  int64_t findBatchSize(int64_t given, Rebatcher rebatch) const {
    int64_t fewer = findFirst(given - 1, [&](int64_t step) {
      return fits(rebatch(given - 1 - step).get(), leanest, budget.ranks);
    });
    return given - 1 - fewer;
  }

  static constexpr int64_t kWidestAxis = 8;

  ModuleOp model;
  const CompileOptions &usual;
  const Budget &budget;
  int64_t layers, topRung;
  CompileOptions leanest;
};

} // namespace

llvm::Expected<CompileOptions> fitBudget(ModuleOp model, const CompileOptions &options,
                                         const Budget &budget, Rebatcher rebatch) {
  std::optional<Trial> trial = tryOut(model, options, budget.ranks);
  if (!trial || trial->launch.getPeakBytes() <= budget.bytes)
    return options;
  return Fitter(model, options, budget, trial->layers).fit(rebatch);
}

} // namespace eve
