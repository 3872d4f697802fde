#ifndef EVE_INTERFACES_TD
#define EVE_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Eve_AxisOpInterface : OpInterface<"AxisOpInterface"> {
  let cppNamespace = "::eve";
  let description = [{
    Says how an op treats each axis of its operands and results. An axis is *summed*, needed
    *whole*, or else *mapped*: the op then computes each position from that position alone, so the
    axis can be cut into pieces, reordered or renamed without changing the op. When a summed axis is
    cut, the op's addend belongs to one piece only.
  }];
  let methods = [
    InterfaceMethod<"The axes that pieces of the operands leave a partial sum over.",
                    "::eve::Axes", "getSummedAxes", (ins), "", "return {};">,
    InterfaceMethod<"The axes that the op names, and cannot work on a piece of.",
                    "::eve::Axes", "getWholeAxes", (ins), "", "return {};">
  ];
  let extraSharedClassDeclaration = [{
    bool mapsAxis(::eve::AxisAttr axis) {
      return !::llvm::is_contained($_op.getSummedAxes(), axis) &&
             !::llvm::is_contained($_op.getWholeAxes(), axis);
    }
  }];
}

def Eve_AccumulatingOpInterface : OpInterface<"AccumulatingOpInterface"> {
  let cppNamespace = "::eve";
  let description = [{
    An op that adds what it computes to an *addend* of its result's type. Its kernel can then update
    the addend's memory in place.
  }];
  let methods = [
    InterfaceMethod<"Null if there is none.", "::mlir::Value", "getAddend">,
    InterfaceMethod<"", "void", "setAddend", (ins "::mlir::Value":$addend), [{
      ::mlir::MutableOperandRange($_op.getAddendMutable()).assign(addend);
    }]>
  ];
}

def Eve_ScanOpInterface : OpInterface<"ScanOpInterface"> {
  let cppNamespace = "::eve";
  let description = [{
    An op that runs its body once for each position of an axis. Its operands begin with the states
    and end with the inputs, and each has an argument in every region. `dialects/eve/Scan.h` has
    what follows from these methods.
  }];
  let methods = [
    InterfaceMethod<"", "::eve::AxisAttr", "getAxis">,
    InterfaceMethod<"The steps from one saved state to the next.", "uint64_t", "getInterval">,
    InterfaceMethod<"", "::mlir::OperandRange", "getStates">,
    InterfaceMethod<"", "::mlir::OperandRange", "getInputs">,
    InterfaceMethod<"", "::mlir::Region &", "getBodyRegion">
  ];
}

def Eve_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::eve";
  let description = [{
    An op whose results depend on the operands of every member of a group. All ranks run one
    program, so a pass may move or merge such ops as it does any other.
  }];
  let methods = [InterfaceMethod<"", "::eve::Group", "getGroup">];
}

#endif // EVE_INTERFACES_TD
