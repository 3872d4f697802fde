#include "compiler/analysis/ForwardPass.h"

#include "compiler/analysis/Backward.h"

using namespace mlir;

namespace eve {

StringRef findLayerIndex(StringRef path) {
  for (StringRef part : llvm::split(path, '.'))
    if (!part.empty() && llvm::all_of(part, llvm::isDigit))
      return part;
  return path.take_front(0);
}

/// The path of the op's member up to its first index, or nothing.
static StringRef getLayerName(Operation *op) {
  auto member = op->getLoc()->findInstanceOf<NameLoc>();
  StringRef path = member ? member.getName().getValue() : "";
  return path.take_front(findLayerIndex(path).end() - path.begin());
}

ForwardPass::ForwardPass(EntryOp entry, const SymbolTable &variables) {
  auto derivative = llvm::find_if(*entry.getBody(), [](Operation &op) {
    return op.getNumOperands() > 0 && isBackward(op.getLoc());
  });
  if (derivative == entry.getBody()->end())
    return;
  end = &*derivative;

  auto followsData = [&](Operation &op) {
    if (auto load = dyn_cast<LoadOp>(op))
      return variables.lookup<VariableOp>(load.getVariableAttr().getAttr()).getRole() ==
             Role::Input;
    return llvm::any_of(op.getOperands(), [&](Value v) { return contains(v.getDefiningOp()); });
  };
  for (Operation &op : llvm::make_range(entry.getBody()->begin(), derivative)) {
    if (!followsData(op))
      continue;
    positions[&op] = ops.size();
    ops.push_back(&op);
    if (StringRef name = getLayerName(&op); !name.empty())
      layers.try_emplace(name, countLayers());
  }
}

std::optional<int64_t> ForwardPass::getLayer(Operation *op) const {
  auto found = layers.find(getLayerName(op));
  return found == layers.end() ? std::nullopt : std::optional(found->second);
}

} // namespace eve
