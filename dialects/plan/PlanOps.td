#ifndef PLAN_OPS_TD
#define PLAN_OPS_TD

include "../eve/EveBase.td"
include "PlanBase.td"
include "PlanEnums.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Plan_Op<string mnemonic, list<Trait> traits = []> : Op<Plan_Dialect, mnemonic, traits>;
class Plan_Command<string mnemonic, list<Trait> traits = []>
    : Plan_Op<mnemonic, traits # [HasParent<"EntryOp">]>;

def Plan_KernelOp : Plan_Op<"kernel", [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator,
                                       HasParent<"::mlir::ModuleOp">]> {
  let summary = "One `eve` op on tensors of fixed layouts";
  let description = [{
    The block's arguments are the op's operands, and `signature` gives the views of the operands and
    results. Addresses are left to each launch, so layers share their kernels.

    Code generation adds `phases`, which run one after another, and the bytes that they need:
    `workspace` is shared by all tasks, and each task has `scratch` to itself. A kernel that is
    left to the target's `library` has no phases.

    ```mlir
    plan.kernel @dot_0 : (!plan.view<f32[pos=8, embd=4]>, !plan.view<f32[ffn=16, embd=4]>)
        -> !plan.view<f32[pos=8, ffn=16]> {
    ^bb0(%x: !eve.tensor<f32[embd=4, pos=8]>, %w: !eve.tensor<f32[embd=4, ffn=16]>):
      %y = eve.dot %x, %w over [embd=4] : ...
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$signature,
                       OptionalAttr<TypedArrayAttrBase<AnyAttrOf<[Plan_PhaseAttr, Plan_GridAttr]>,
                                                       "phases">>:$phases,
                       UnitAttr:$library,
                       DefaultValuedAttr<I64Attr, "0">:$workspace,
                       DefaultValuedAttr<I64Attr, "0">:$scratch);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::FunctionType":$signature), [{
      build($_builder, $_state, name, signature, /*phases=*/nullptr);
    }]>
  ];
  let assemblyFormat = "$sym_name `:` $signature attr-dict-with-keyword $bodyRegion";
  let extraClassDeclaration = [{
    ::mlir::Operation *getComputation() { return &getBody()->front(); }
  }];
  let hasRegionVerifier = 1;
}

def Plan_EntryOp : Plan_Op<"entry", [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator,
                                     NoRegionArguments, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Commands that run in order";
  let description = [{
    Once memory is planned, `arena` is the number of bytes that its `plan.alloc` ops share.

    ```mlir
    plan.entry @update attributes {arena = 4096 : i64} { ... }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<I64Attr>:$arena);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $bodyRegion";
}

def Plan_AllocOp : Plan_Command<"alloc", [MemoryEffects<[MemAlloc]>]> {
  let summary = "A temporary";
  let description = [{
    It is live from the first command that uses it to the last. `-eve-plan-memory` gives it an offset
    in the entry's arena.

    ```mlir
    %buffer = plan.alloc 512 at 1024
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$offset);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "$bytes (`at` $offset^)? attr-dict";
  let hasVerifier = 1;
}

def Plan_VariableOp : Plan_Command<"variable", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "The memory of an `eve.variable`";
  let description = [{
    ```mlir
    %head.weight = plan.variable @head.weight
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$variable);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "$variable attr-dict";
}

def Plan_ConstantOp : Plan_Command<"constant", [Pure]> {
  let summary = "Memory that holds a scalar";
  let description = [{
    It keeps a number that differs from layer to layer, such as a random stream, out of the kernel.

    ```mlir
    %stream = plan.constant 7 : i64
    ```
  }];
  let arguments = (ins AnyAttrOf<[F32Attr, I1Attr, I32Attr, I64Attr]>:$value);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "attr-dict $value";
}

def Plan_ViewOp : Plan_Command<"view", [Pure]> {
  let summary = "A tensor inside a buffer";
  let description = [{
    `offset` is in bytes. With `share`, a tensor of the view's size lies there, and the view starts
    at this rank's share of it. Only the share's elements may be touched.

    ```mlir
    %k = plan.view %qkv at 16 : !plan.view<f32[pos=8, dim=4] by [12, 1]>
    ```
  }];
  let arguments = (ins Plan_Buffer:$buffer, ConfinedAttr<I64Attr, [IntNonNegative]>:$offset,
                       OptionalAttr<Eve_Group>:$share);
  let results = (outs Plan_View:$result);
  let builders = [
    OpBuilder<(ins "ViewType":$layout, "::mlir::Value":$buffer, "int64_t":$offset,
                   CArg<"Group", "Group::None">:$share), [{
      build($_builder, $_state, layout, buffer, offset,
            share == Group::None ? nullptr : GroupAttr::get($_builder.getContext(), share));
    }]>
  ];
  let assemblyFormat =
      "$buffer `at` $offset (`share` $share^)? attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Plan_LaunchOp : Plan_Command<"launch", [AttrSizedOperandSegments,
                                            DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel";
  let description = [{
    An output may be the very view that an input is, if the kernel's op can work in place. Otherwise
    outputs share no element with inputs or with each other.

    A launch with `instances` runs the kernel that many times at once, on one equal part after
    another of its inputs and outputs.

    ```mlir
    plan.launch @dot_0(%x, %w) into (%y)
        : (!plan.view<f32[pos=8, embd=4]>, !plan.view<f32[ffn=16, embd=4]>) -> !plan.view<f32[pos=8, ffn=16]>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Arg<Variadic<Plan_View>, "", [MemRead]>:$inputs,
                       Arg<Variadic<Plan_View>, "", [MemWrite]>:$outputs,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$instances);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` `into` ` ` `(` $outputs `)` attr-dict `:` functional-type($inputs, $outputs)
  }];
  let extraClassDeclaration = [{
    int64_t getInstanceCount() { return static_cast<int64_t>(getInstances().value_or(1)); }
    /// One instance's inputs, and then its outputs.
    ::llvm::SmallVector<::mlir::Value> getArguments(int64_t instance);
  }];
  let hasVerifier = 1;
}

def Plan_CopyOp : Plan_Command<"copy", [SameTypeOperands]> {
  let summary = "Copies a dense tensor, from or to the host's memory too";
  let description = [{
    With `share`, it copies only as many elements as this rank's share of the tensor has.

    ```mlir
    plan.copy %weights to %staged share dp : !plan.view<f32[block=3, lane=64]>
    ```
  }];
  let arguments = (ins Arg<Plan_View, "", [MemRead]>:$from, Arg<Plan_View, "", [MemWrite]>:$to,
                       OptionalAttr<Eve_Group>:$share);
  let assemblyFormat = "$from `to` $to (`share` $share^)? attr-dict `:` qualified(type($from))";
  let hasVerifier = 1;
}

def Plan_CollectiveOp : Plan_Command<"collective", [AttrSizedOperandSegments]> {
  let summary = "Sends a bucket of dense tensors among the members of a group";
  let description = [{
    Each input has its output, which may be the same memory. A gather's output and a scatter's input
    have one part for each member, outermost. With `in_shares` the parts are instead ZeRO's shares,
    whose views have room for the whole.

    An `all_to_all` sends rows to their experts, or `returns` them. `ends` holds, for each member and
    each of the group's experts, one more than the last of the member's rows for that expert.

    Collectives happen one at a time, in order. One that gives a ticket runs in the background, and
    owns its memory until the `plan.wait`. One marked `only_when_last` is skipped in all but the last
    micro-step of a step.

    ```mlir
    %ticket = plan.collective all_reduce (%g) into (%g) over dp {only_when_last}
        : (!plan.view<f32[embd=4]>) -> !plan.view<f32[embd=4]> as !plan.ticket
    ```
  }];
  let arguments = (ins Plan_CollectiveKind:$kind, Eve_Group:$group,
                       Arg<Variadic<Plan_View>, "", [MemRead]>:$inputs,
                       Arg<Variadic<Plan_View>, "", [MemWrite]>:$outputs,
                       Arg<Optional<Plan_View>, "", [MemRead]>:$ends, UnitAttr:$returns,
                       UnitAttr:$in_shares, UnitAttr:$only_when_last);
  let results = (outs Optional<Plan_Ticket>:$ticket);
  let builders = [
    OpBuilder<(ins "CollectiveKind":$kind, "Group":$group, "::mlir::ValueRange":$inputs,
                   "::mlir::ValueRange":$outputs), [{
      build($_builder, $_state, /*ticket=*/::mlir::Type(), kind, group, inputs, outputs,
            /*ends=*/nullptr);
    }]>
  ];
  let assemblyFormat = [{
    $kind ` ` `(` $inputs `)` `into` ` ` `(` $outputs `)` `over` $group
    (`by` $ends^ `:` qualified(type($ends)))? attr-dict `:` functional-type($inputs, $outputs)
    (`as` qualified(type($ticket))^)?
  }];
  let hasVerifier = 1;
}

def Plan_WaitOp : Plan_Command<"wait"> {
  let summary = "Waits for a collective in the background";
  let description = [{
    It is skipped whenever its collective is.

    ```mlir
    plan.wait %ticket
    ```
  }];
  let arguments = (ins Plan_Ticket:$ticket);
  let assemblyFormat = "$ticket attr-dict";
}

#endif // PLAN_OPS_TD
