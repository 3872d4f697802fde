// Attention, and its derivative.

def Eve_AttentionAttr : AttrDef<Eve_Dialect, "Attention"> {
  let mnemonic = "attention";
  let summary = "Which keys a query sees";
  let description = [{
    Written `<pos=8, key dim=4, value dim=4, causal, window 3>`. Queries and keys are compared along
    the `key` axis, and values run along the `value` axis. With `causal`, a query sees no later
    position. With a `window`, it sees only positions less than that far away.
  }];
  let parameters = (ins "AxisAttr":$pos, "AxisAttr":$keyAxis, "AxisAttr":$valueAxis, "bool":$causal,
                        "int64_t":$window);
  let extraClassDeclaration = [{
    static constexpr int64_t kNoWindow = 0;
    ::llvm::SmallVector<AxisAttr> getNamedAxes() const;
  }];
  let hasCustomAssemblyFormat = 1;
}

def Eve_AttentionOp : Eve_TensorOp<"attention", "$query `,` $key `,` $value $spec `scale` $scale",
                                   "getSpec().getNamedAxes()"> {
  let summary = "Softmax attention";
  let description = [{
    `output` is softmax(`scale` · query · key) · value, and `logsumexp` is the softmax's normaliser,
    which the derivative needs. The query has all the other axes of keys and values, and they repeat
    along those that they lack: this gives grouped-query and multi-query attention. A query whose
    scores are all -inf has the output 0.

    ```mlir
    %y, %lse = eve.attention %q, %k, %v <pos=8, key dim=4, value dim=4, causal> scale 0.5
        : (!eve.tensor<f32[dim=4, head=2, pos=8]>, !eve.tensor<f32[dim=4, pos=8]>, !eve.tensor<f32[dim=4, pos=8]>)
        -> (!eve.tensor<f32[dim=4, head=2, pos=8]>, !eve.tensor<f32[head=2, pos=8]>)
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$query, Eve_FloatTensor:$key, Eve_FloatTensor:$value,
                       Eve_AttentionAttr:$spec, F64Attr:$scale);
  let results = (outs Eve_FloatTensor:$output, Eve_FloatTensor:$logsumexp);
}

def Eve_AttentionGradOp : Eve_TensorOp<"attention_grad", [{
    $query `,` $key `,` $value `,` $logsumexp `,` $output_grad `,` $delta $spec `scale` $scale
  }], "getSpec().getNamedAxes()"> {
  let summary = "The derivative of attention";
  let description = [{
    With P = exp(scale · query · key - `logsumexp`), the scores' gradient is
    P · (`output_grad` · value - `delta`). `delta` is the sum of `output_grad` · output along the
    value axis, less any gradient of `logsumexp`.

    `key_grad` and `value_grad` have all the query's outer axes. Summing them over those that keys
    and values lack is left to a `reduce`, so that each head is independent here.
  }];
  let arguments = (ins Eve_FloatTensor:$query, Eve_FloatTensor:$key, Eve_FloatTensor:$value,
                       Eve_FloatTensor:$logsumexp, Eve_FloatTensor:$output_grad,
                       Eve_FloatTensor:$delta, Eve_AttentionAttr:$spec, F64Attr:$scale);
  let results = (outs Eve_FloatTensor:$query_grad, Eve_FloatTensor:$key_grad,
                      Eve_FloatTensor:$value_grad);
}

def Eve_CachedAttentionOp : Eve_TensorOp<"cached_attention", [{
    $query `,` $key `,` $value `at` $position $spec `scale` $scale
  }], "getSpec().getNamedAxes()"> {
  let summary = "Causal attention for the query at one position";
  let description = [{
    The `output` of `attention` at the scalar `position`. The query lacks the axis of positions.
    Only the keys and values that it sees are read, so the others cost nothing and may hold anything.
    It is never rounded.

    ```mlir
    %y = eve.cached_attention %q, %keys, %values at %t <pos=8, key dim=4, value dim=4, causal> scale 0.5
        : (!eve.tensor<f32[dim=4, head=2]>, !eve.tensor<f32[dim=4, pos=8]>, !eve.tensor<f32[dim=4, pos=8]>, !eve.tensor<i32>)
        -> !eve.tensor<f32[dim=4, head=2]>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$query, Eve_FloatTensor:$key, Eve_FloatTensor:$value,
                       Eve_IndexTensor:$position, Eve_AttentionAttr:$spec, F64Attr:$scale);
  let results = (outs Eve_FloatTensor:$output);
}
