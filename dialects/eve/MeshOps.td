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
