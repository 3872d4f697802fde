#ifndef EVE_OPS_TD
#define EVE_OPS_TD

include "EveBase.td"
include "EveInterfaces.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Eve_Op<string mnemonic, list<Trait> traits = []> : Op<Eve_Dialect, mnemonic, traits>;

// A function of tensors. Inferring its result types is also what verifies it.
class Eve_TensorOp<string mnemonic, string syntax, string whole = "", string summed = "",
                   list<Trait> traits = []>
    : Eve_Op<mnemonic, traits # [Pure, InferTypeOpAdaptor, Eve_AxisOpInterface]> {
  let assemblyFormat = syntax # " attr-dict `:` functional-type(operands, results)";
  code members = "";
  let extraClassDeclaration = members
      # !if(!empty(whole), "", "Axes getWholeAxes() { return Axes(" # whole # "); }\n")
      # !if(!empty(summed), "", "Axes getSummedAxes() { return Axes(" # summed # "); }\n");
}

include "ProgramOps.td"
include "TensorOps.td"
include "AttentionOps.td"
include "ScanOps.td"
include "ExpertOps.td"
include "MeshOps.td"

#endif // EVE_OPS_TD
