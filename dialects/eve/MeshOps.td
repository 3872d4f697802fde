// Running one program on many ranks: what is split, and how its parts come together.

def Eve_ShardOp : Eve_Op<"shard", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Asks for variables to be split along an axis";
  let description = [{
    `factors` are those of a compound axis, such as heads that come in groups. One of them is split,
    in each parameter, gradient and state that has it. Over `ep`, only stacks are split.

    ```mlir
    eve.shard [kv=2, group=4] over tp
    ```
  }];
  let arguments = (ins Eve_AxesAttr:$factors, Eve_Group:$group);
  let assemblyFormat = "custom<Axes>($factors) `over` $group attr-dict";
  let hasVerifier = 1;
}

class Eve_CollectiveOp<string mnemonic, string syntax, string whole = "">
    : Eve_TensorOp<mnemonic, "$input `over` $group " # syntax, whole, "",
                   [Eve_CollectiveOpInterface]> {
  let results = (outs Eve_Tensor:$result);
}

def Eve_AllReduceOp : Eve_CollectiveOp<"all_reduce", ""> {
  let summary = "Gives every member of a group the sum of their tensors";
  let description = [{
    All members get the same bits.

    ```mlir
    %loss = eve.all_reduce %part over tp : (!eve.tensor<f32>) -> !eve.tensor<f32>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$input, Eve_Group:$group);
}

def Eve_AllGatherOp : Eve_CollectiveOp<"all_gather", "`along` custom<Axis>($members)",
                                       "{getMembers()}"> {
  let summary = "Gives every member of a group all their tensors";
  let description = [{
    They lie side by side along the new axis `members`, in the order of the ranks.

    ```mlir
    %all = eve.all_gather %part over tp along "%tp"=2
        : (!eve.tensor<f32["pos/tp"=4]>) -> !eve.tensor<f32["%tp"=2, "pos/tp"=4]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_Group:$group, Eve_AxisAttr:$members);
}

def Eve_ReduceScatterOp : Eve_CollectiveOp<"reduce_scatter", "`along` custom<Axis>($members)",
                                           "{getMembers()}"> {
  let summary = "Gives each member of a group one slice of the sum of their tensors";
  let description = [{
    The slice is that at its own position along `members`.

    ```mlir
    %part = eve.reduce_scatter %all over tp along "%tp"=2
        : (!eve.tensor<f32["%tp"=2, "pos/tp"=4]>) -> !eve.tensor<f32["pos/tp"=4]>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$input, Eve_Group:$group, Eve_AxisAttr:$members);
}

def Eve_AllToAllOp : Eve_CollectiveOp<"all_to_all", [{
    `along` custom<Axis>($members) `by` $ends `,` custom<Axis>($from) `->` custom<Axis>($to)
    (`below` $extent^)?
  }], "unite({getFrom(), getTo()}, axesOf(getEnds()))"> {
  let summary = "Sends rows to the ranks that hold their experts, or back";
  let description = [{
    `ends` is every member's result of `route`, gathered along `members`. Each member holds an equal
    run of the experts. A sender's rows lie by expert. With their experts they lie by expert and then
    by sender, along an axis that has room for the rows of all senders.

    With an `extent`, which must be the number of rows that arrive, rows go to their experts and the
    result is bounded. Without one they go back.

    Exchanges that differ in `visit` are never merged, so rows can be sent again instead of kept.

    ```mlir
    %arrived = eve.all_to_all %rows over ep along "%ep"=2 by %ends, row=8 -> arrival=16 below %n
        : (!eve.tensor<f32[embd=4, row=8]>, !eve.tensor<i32["%ep"=2, expert=6]>, !eve.tensor<i32>)
        -> !eve.tensor<f32[arrival=16, embd=4]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_IndexTensor:$ends, Optional<Eve_IndexTensor>:$extent,
                       Eve_Group:$group, Eve_AxisAttr:$members, Eve_AxisAttr:$from, Eve_AxisAttr:$to,
                       DefaultValuedAttr<I64Attr, "0">:$visit);
  let members = [{
    bool returns() { return !getExtent(); }
    AxisAttr getExpert() { return subtract(axesOf(getEnds()), getMembers()).front(); }
  }];
}

class Eve_ShareOp<string mnemonic, list<Trait> traits = []>
    : Eve_TensorOp<mnemonic, "$input `over` $group custom<Axes>($from) `->` custom<Axes>($to)",
                   "unite(getFrom(), getTo())", "", traits> {
  let arguments = (ins Eve_FloatTensor:$input, Eve_Group:$group, Eve_AxesAttr:$from,
                       Eve_AxesAttr:$to);
  let results = (outs Eve_FloatTensor:$result);
}

def Eve_TakeShareOp : Eve_ShareOp<"take_share"> {
  let summary = "This rank's share of a tensor that all members of a group have";
  let description = [{
    Lays the tensor out in the order `from`, and deals it to the members in consecutive runs: whole
    multiples of 64 elements, all as long as the first until the elements run out.

    The size of `dp` is not known when compiling, so a share has room for the whole tensor. `to` is a
    bounded axis of blocks and then the lanes of a block, whose number divides both 64 and the
    tensor's size. So no share has padding, and one may be empty.

    ```mlir
    %mine = eve.take_share %w over dp [ffn=24, embd=8] -> ["%block"=3, "%lane"=64]
        : (!eve.tensor<f32[embd=8, ffn=24]>) -> !eve.tensor<f32["%block"=3, "%lane"=64]>
    ```
  }];
}

def Eve_GatherSharesOp : Eve_ShareOp<"gather_shares", [Eve_CollectiveOpInterface]> {
  let summary = "Gives every member of a group the tensor of which they have shares";
  let description = [{
    The inverse of `eve.take_share`.

    ```mlir
    %w = eve.gather_shares %mine over dp ["%block"=3, "%lane"=64] -> [ffn=24, embd=8]
        : (!eve.tensor<f32["%block"=3, "%lane"=64]>) -> !eve.tensor<f32[embd=8, ffn=24]>
    ```
  }];
}

def Eve_SumSharesOp : Eve_ShareOp<"sum_shares", [Eve_CollectiveOpInterface]> {
  let summary = "Gives each member of a group its share of the sum of their tensors";
  let description = [{
    An `eve.all_reduce` and then an `eve.take_share`, for half the traffic.

    ```mlir
    %mine = eve.sum_shares %g over dp [ffn=24, embd=8] -> ["%block"=3, "%lane"=64]
        : (!eve.tensor<f32[embd=8, ffn=24]>) -> !eve.tensor<f32["%block"=3, "%lane"=64]>
    ```
  }];
}
