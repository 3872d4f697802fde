#include "dialects/eve/Mesh.h"

using namespace mlir;

namespace eve {

static std::string getSizeAttrName(Group group) { return "eve.mesh." + stringifyGroup(group); }

int64_t getMeshSize(ModuleOp module, Group group) {
  auto ranks = module->getAttrOfType<IntegerAttr>(getSizeAttrName(group));
  return ranks ? ranks.getInt() : 1;
}

void setMeshSize(ModuleOp module, Group group, int64_t ranks) {
  module->setAttr(getSizeAttrName(group), Builder(module).getI64IntegerAttr(ranks));
}

AxisAttr getLocalAxis(AxisAttr whole, Group group, int64_t ranks) {
  return AxisAttr::get(whole.getContext(), whole.getName().str() + "/" + stringifyGroup(group),
                       llvm::divideCeilSigned(whole.getSize(), ranks));
}

StringRef getWholeName(AxisAttr axis) { return axis.getName().split('/').first; }

} // namespace eve
