#ifndef PLAN_BASE_TD
#define PLAN_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::eve::plan";
  let summary = "Kernels, and the commands that launch them on memory";
  let description = [{
    A plan is what the runtime replays. Each entry of the program is a list of commands on views of
    buffers: launches of kernels, copies, and collectives with their waits. A kernel still says what
    it computes in the `eve` dialect, so that each target can choose how.

    The attribute `plan.layout` gives an `eve` op one view type for each result: how that result
    lies in memory, if it reaches memory.
  }];
  let dependentDialects = ["::eve::EveDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kLayoutAttr = "plan.layout";
  }];
}

def Plan_Buffer : TypeDef<Plan_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "A run of bytes in device memory";
}

def Plan_Ticket : TypeDef<Plan_Dialect, "Ticket"> {
  let mnemonic = "ticket";
  let summary = "A collective that is under way";
}

def Plan_View : TypeDef<Plan_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "How a tensor lies in memory";
  let description = [{
    Written `!plan.view<f32[pos=8, embd=4]>` if the elements lie side by side, and otherwise with
    strides in elements, as in `!plan.view<f32[pos=8, embd=4] by [12, 1]>`. The axes are listed by
    falling stride. Axes of size 1 are left out, so that equal layouts are equal types. An `i1` takes
    four bytes. An `f32` tensor may lie in `bf16` or `f16` elements, and is then rounded to them.
  }];
  let parameters = (ins "::mlir::Type":$elementType, ArrayRefParameter<"AxisAttr">:$axes,
                        ArrayRefParameter<"int64_t">:$strides);
  let skipDefaultBuilders = 1;
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType, "AxesRef":$denseOrder)>,
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType, "AxesRef":$axes,
                                        "::llvm::ArrayRef<int64_t>":$strides)>
  ];
  let extraClassDeclaration = [{
    /// 0 for an axis that the view lacks.
    int64_t getStride(AxisAttr axis) const;
    /// The stride of `axes` taken as one row-major axis, if they lie so. 1 for no axes.
    std::optional<int64_t> getJointStride(AxesRef axes) const;
    /// This view with `from` gone and `to` laid out row-major, the last of them `stride` apart.
    ViewType replace(AxesRef from, AxesRef to, int64_t stride) const;
    ViewType drop(AxesRef axes) const { return replace(axes, {}, 0); }

    bool isDense() const { return *this == get(getElementType(), getAxes()); }
    /// Whether it can hold a tensor of this type.
    bool holds(::mlir::Type tensor) const;
    int64_t getElementBytes() const;
    /// From the start of the first element to the end of the last.
    int64_t getSpanBytes() const;
  }];
  let hasCustomAssemblyFormat = 1;
}

def Plan_PhaseAttr : AttrDef<Plan_Dialect, "Phase"> {
  let mnemonic = "phase";
  let summary = "A generated function, and how many tasks run it";
  let description = [{
    Written `#plan.phase<"dot_0", tasks [1, 2, 4]>`. Element i of `tasks` serves up to 2^i threads,
    and the last serves any more. Every choice gives the same bits.
  }];
  let parameters = (ins "::mlir::StringAttr":$function, ArrayRefParameter<"int64_t">:$tasks);
  let assemblyFormat = "`<` $function `,` `tasks` ` ` `[` $tasks `]` `>`";
}

def Plan_GridAttr : AttrDef<Plan_Dialect, "Grid"> {
  let mnemonic = "grid";
  let summary = "A generated function, and the blocks of a card that run it";
  let description = [{
    Written `#plan.grid<"fusion_0_phase0", blocks 64, threads 128, shared 0>`, where `shared` is
    each block's bytes of shared memory.
  }];
  let parameters = (ins "::mlir::StringAttr":$function, "int64_t":$blocks, "int64_t":$threads,
                        "int64_t":$shared);
  let assemblyFormat =
      "`<` $function `,` `blocks` $blocks `,` `threads` $threads `,` `shared` $shared `>`";
}

#endif // PLAN_BASE_TD
