#include "compiler/interpreter/MeshInterpreter.h"

#include "compiler/interpreter/Collectives.h"
#include "dialects/eve/Mesh.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve::interpreter {

MeshInterpreter::MeshInterpreter(ModuleOp module, int64_t dp)
    : mesh{dp, getMeshSize(module, Group::Ep), getMeshSize(module, Group::Tp)} {
  for (int64_t rank : llvm::seq(mesh.getSize(runtime::kWorld))) {
    Interpreter &machine = ranks.emplace_back(module);
    auto tell = [&](StringRef variable, runtime::Group group) {
      if (module.lookupSymbol(variable))
        machine[variable] = {static_cast<double>(getPlace(rank).getIndex(group))};
    };
    tell(abi::variable::kExpertRank, runtime::kEp);
    tell(abi::variable::kTensorRank, runtime::kTp);
  }
}

LogicalResult MeshInterpreter::run(StringRef name) {
  FailureOr<EntryOp> entry = ranks.front().findEntry(name);
  if (failed(entry))
    return failure();
  std::vector<Values> values(ranks.size());
  for (Operation &op : *entry->getBody()) {
    for (int64_t rank : llvm::seq(size())) {
      auto collective = dyn_cast<CollectiveOpInterface>(op);
      if (!collective) {
        if (failed(ranks[rank].step(&op, values[rank])))
          return failure();
        continue;
      }
      auto group = static_cast<runtime::Group>(collective.getGroup());
      auto members = llvm::map_to_vector(getPlace(rank).getMembers(group),
                                         [&](int64_t member) { return &values[member]; });
      SmallVector<Tensor> results = communicate(&op, members, getPlace(rank).getIndex(group));
      for (auto [result, tensor] : llvm::zip_equal(op.getResults(), results))
        values[rank][result] = std::move(tensor);
    }
  }
  for (auto [machine, computed] : llvm::zip_equal(ranks, values))
    machine.store(*entry, computed);
  return success();
}

} // namespace eve::interpreter
