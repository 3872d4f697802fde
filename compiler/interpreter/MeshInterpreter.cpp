#include "compiler/interpreter/MeshInterpreter.h"

#include "compiler/interpreter/Collectives.h"
#include "dialects/eve/Mesh.h"
#include "runtime/program/Abi.h"

using namespace mlir;

namespace eve::interpreter {

static double countBlocks(VariableOp variable, const runtime::Place &place) {
  auto group = static_cast<runtime::Group>(variable.getReplicas());
  int64_t elements = volume(variable.getOrder());
  runtime::Run share =
      runtime::getShare(elements, place.getSize(group), abi::kShareUnit, place.getIndex(group));
  return static_cast<double>(share.count) / static_cast<double>(abi::getShareLanes(elements));
}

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
    for (VariableOp variable : module.getOps<VariableOp>())
      if (std::optional<StringRef> measured = variable.getMeasures())
        machine[variable.getSymName()] = {
            countBlocks(module.lookupSymbol<VariableOp>(*measured), getPlace(rank))};
  }
}

LogicalResult MeshInterpreter::run(StringRef name) {
  FailureOr<EntryOp> entry = ranks.front().findEntry(name);
  if (failed(entry))
    return failure();
  std::vector<Values> values(ranks.size());
  for (Operation &op : *entry->getBody()) {
    for (int64_t rank : llvm::seq(size())) {
      auto group = static_cast<runtime::Group>(findGroup(&op));
      if (group == 0) {
        if (failed(ranks[rank].step(&op, values[rank])))
          return failure();
        continue;
      }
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
