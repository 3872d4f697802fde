// Arithmetic, reductions and indexing.

def Eve_ConstantOp : Eve_Op<"constant", [Pure, ConstantLike, InferTypeOpAdaptor,
                                         Eve_AxisOpInterface]> {
  let summary = "A scalar constant";
  let description = [{
    ```mlir
    %half = eve.constant 0.5 : f32
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Eve_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Eve_IotaOp : Eve_TensorOp<"iota", "custom<Axis>($axis)", "{getAxis()}"> {
  let summary = "The positions 0, 1, ... along an axis";
  let description = [{
    ```mlir
    %t = eve.iota pos=8 : () -> !eve.tensor<i32[pos=8]>
    ```
  }];
  let arguments = (ins Eve_AxisAttr:$axis);
  let results = (outs Eve_IndexTensor:$result);
}

def Eve_RandomOp : Eve_TensorOp<"random", [{
    $distribution $key `,` $stream `on` custom<Axes>($order) (`at` $positions^)?
  }], "getPositions().empty() ? getOrder() : AxesRef()"> {
  let summary = "Counter-based random numbers";
  let description = [{
    Each element is a function of `key`, `stream` and its row-major index along `order`, so no
    layout, fusion or recomputation changes it. `key` tells runs of an entry apart, and `stream` the
    places in a model. `dialects/eve/Random.h` defines the function. `uniform` lies in [0, 1).

    With `positions`, one tensor for each axis of `order`, only the elements there are drawn, and the
    result has the axes of those tensors. That is how a rank draws its own part.

    ```mlir
    %w = eve.random normal %key, %stream on [vocab=256, embd=64]
        : (!eve.tensor<i64>, !eve.tensor<i64>) -> !eve.tensor<f32[embd=64, vocab=256]>
    ```
  }];
  let arguments = (ins Eve_Distribution:$distribution, Eve_KeyTensor:$key, Eve_KeyTensor:$stream,
                       Eve_AxesAttr:$order, Variadic<Eve_IndexTensor>:$positions);
  let results = (outs Eve_FloatTensor:$result);
}

def Eve_MapOp : Eve_TensorOp<"map", "$function $inputs"> {
  let summary = "Applies a function to each element";
  let description = [{
    The result has every axis of every input, and inputs repeat along the axes that they lack.

    | functions | inputs | result |
    | --- | --- | --- |
    | `copy`, `stop_gradient` | any | the same |
    | `to_float`; `to_int` (rounds towards 0, and saturates) | `i32` or `i1`; `f32` or `i1` | `f32`; `i32` |
    | `neg`, `abs` | `f32` or `i32` | the same |
    | `floor`, `exp`, `log`, `sqrt`, `rsqrt`, `sin`, `cos`, `tanh`, `erf`, `sigmoid`, `softplus` | `f32` | `f32` |
    | `round_bf16`, `round_f16` (to nearest even; NaN stays, and what is too large becomes infinite) | `f32` | `f32` |
    | `add`, `sub`, `mul`, `max`, `min` (NaN wins) | two `f32` or two `i32` | the same |
    | `div`, `pow` | two `f32` | `f32` |
    | `eq`, `ne`, `lt`, `le` | two `f32` or two `i32` | `i1` |
    | `not`; `and`, `or` | one; two `i1` | `i1` |
    | `select` | `i1`, then two of one type | that type |

    ```mlir
    %y = eve.map mul %x, %gain : (!eve.tensor<f32[embd=4, pos=8]>, !eve.tensor<f32[embd=4]>)
        -> !eve.tensor<f32[embd=4, pos=8]>
    ```
  }];
  let arguments = (ins Eve_Function:$function, Variadic<Eve_Tensor>:$inputs);
  let results = (outs Eve_Tensor:$result);
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Eve_BroadcastOp : Eve_TensorOp<"broadcast", "$input `along` custom<Axes>($axes)", "getAxes()"> {
  let summary = "Repeats a tensor along new axes";
  let description = [{
    ```mlir
    %zeros = eve.broadcast %zero along [embd=4] : (!eve.tensor<f32>) -> !eve.tensor<f32[embd=4]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_AxesAttr:$axes);
  let results = (outs Eve_Tensor:$result);
  let hasFolder = 1;
}

def Eve_BoundOp : Eve_TensorOp<"bound", "$input custom<Axis>($axis) `below` $extent", "{getAxis()}"> {
  let summary = "Gives an axis a length that is known only at run time";
  let description = [{
    The result is the input, but only its first `extent` positions along `axis` exist. The axis's
    size is then a capacity, and an extent outside it counts as its nearest end.

    Any result that has the axis is *bounded* too if an operand is. `reduce` covers only the positions
    that exist, and no row kernel reads or writes the others. An op's operands have one bound at most.

    ```mlir
    %y = eve.bound %x row=8 below %n
        : (!eve.tensor<f32[embd=4, row=8]>, !eve.tensor<i32>) -> !eve.tensor<f32[embd=4, row=8]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_IndexTensor:$extent, Eve_AxisAttr:$axis);
  let results = (outs Eve_Tensor:$result);
}

def Eve_ReduceOp : Eve_TensorOp<"reduce", "$reduction $input `over` custom<Axes>($axes)",
                                "isSum() ? AxesRef() : getAxes()",
                                "isSum() ? getAxes() : AxesRef()"> {
  let summary = "Combines the elements along some axes";
  let description = [{
    `max` gives NaN if any element is NaN. `logsumexp` does not overflow, and gives -inf if every
    element is -inf.

    ```mlir
    %s = eve.reduce sum %x over [embd=4] : (!eve.tensor<f32[embd=4, pos=8]>) -> !eve.tensor<f32[pos=8]>
    ```
  }];
  let arguments = (ins Eve_Reduction:$reduction, Eve_FloatTensor:$input, Eve_AxesAttr:$axes);
  let results = (outs Eve_FloatTensor:$result);
  let members = "bool isSum() { return getReduction() == Reduction::Sum; }\n";
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Eve_DotOp : Eve_TensorOp<"dot", "$lhs `,` $rhs (`plus` $addend^)? `over` custom<Axes>($axes)",
                             "", "getAxes()", [Eve_AccumulatingOpInterface]> {
  let summary = "Multiplies two tensors and sums over some axes";
  let description = [{
    Both operands have all of `axes`. The result has their other axes; one that both have is a batch
    axis. `addend`, if present, has the result's type and is added to it.

    ```mlir
    %y = eve.dot %x, %w over [embd=4] : (!eve.tensor<f32[embd=4, pos=8]>, !eve.tensor<f32[embd=4, ffn=16]>)
        -> !eve.tensor<f32[ffn=16, pos=8]>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$lhs, Eve_FloatTensor:$rhs, Optional<Eve_FloatTensor>:$addend,
                       Eve_AxesAttr:$axes);
  let results = (outs Eve_FloatTensor:$result);
}

def Eve_RegroupOp : Eve_TensorOp<"regroup", "$input custom<Axes>($from) `->` custom<Axes>($to)",
                                 "unite(getFrom(), getTo())"> {
  let summary = "Splits, merges or renames axes";
  let description = [{
    Lays the axes `from` out row-major, and reads them again as `to`.

    ```mlir
    %y = eve.regroup %x [dim=8] -> [two=2, freq=4]
        : (!eve.tensor<f32[dim=8]>) -> !eve.tensor<f32[freq=4, two=2]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_AxesAttr:$from, Eve_AxesAttr:$to);
  let results = (outs Eve_Tensor:$result);
  let hasFolder = 1;
}

def Eve_UnbindOp : Eve_TensorOp<"unbind", "$input `along` custom<Axis>($axis)", "{getAxis()}"> {
  let summary = "One tensor for each position along an axis";
  let description = [{
    ```mlir
    %a, %b = eve.unbind %x along two=2
        : (!eve.tensor<f32[freq=4, two=2]>) -> (!eve.tensor<f32[freq=4]>, !eve.tensor<f32[freq=4]>)
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_AxisAttr:$axis);
  let results = (outs Variadic<Eve_Tensor>:$results);
  let hasFolder = 1;
}

def Eve_StackOp : Eve_TensorOp<"stack", "$inputs `along` custom<Axis>($axis)", "{getAxis()}"> {
  let summary = "Puts tensors of one type side by side along a new axis";
  let description = [{
    ```mlir
    %x = eve.stack %a, %b along two=2
        : (!eve.tensor<f32[freq=4]>, !eve.tensor<f32[freq=4]>) -> !eve.tensor<f32[freq=4, two=2]>
    ```
  }];
  let arguments = (ins Variadic<Eve_Tensor>:$inputs, Eve_AxisAttr:$axis);
  let results = (outs Eve_Tensor:$result);
}

def Eve_WindowOp : Eve_TensorOp<"window",
                                "$input custom<Axis>($from) `->` custom<Axis>($to) `at` $offset",
                                "unite({getFrom()}, {getTo()})"> {
  let summary = "Cuts, pads or shifts along an axis";
  let description = [{
    Position `i` of `to` holds position `i + offset` of `from`, or zero if there is none. The two
    may be one axis: `pos -> pos at -1` gives each position the one before it.

    ```mlir
    %y = eve.window %x token=8 -> chunk=3 at 3 : (!eve.tensor<f32[token=8]>) -> !eve.tensor<f32[chunk=3]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_AxisAttr:$from, Eve_AxisAttr:$to, SI64Attr:$offset);
  let results = (outs Eve_Tensor:$result);
  let members = [{
    /// Whether no position is padding.
    bool isInside() { return getOffset() >= 0 && getOffset() + getTo().getSize() <= getFrom().getSize(); }
  }];
  let hasFolder = 1;
}

def Eve_ConcatOp : Eve_TensorOp<"concat", "$inputs custom<AxisArray>($parts) `->` custom<Axis>($axis)",
                                "unite(getPartAxes(), {getAxis()})"> {
  let summary = "Lays tensors end to end";
  let description = [{
    Input `i` runs along `parts[i]`, and the inputs agree in all their other axes.

    ```mlir
    %y = eve.concat %a, %b [chunk=3, rest=2] -> token=5
        : (!eve.tensor<f32[chunk=3]>, !eve.tensor<f32[rest=2]>) -> !eve.tensor<f32[token=5]>
    ```
  }];
  let arguments = (ins Variadic<Eve_Tensor>:$inputs,
                       TypedArrayAttrBase<Eve_AxisAttr, "axes">:$parts, Eve_AxisAttr:$axis);
  let results = (outs Eve_Tensor:$result);
  let members = "Axes getPartAxes() { return Axes(getParts().getAsRange<AxisAttr>()); }\n";
}

def Eve_GatherOp : Eve_TensorOp<"gather", "$input `[` custom<Axis>($axis) `at` $indices `]`",
                                "{getAxis()}"> {
  let summary = "Picks positions along an axis";
  let description = [{
    The result has the input's other axes and those of `indices`; they may share some. An index
    outside the axis counts as its nearest end.

    ```mlir
    %x = eve.gather %table[vocab=256 at %tokens]
        : (!eve.tensor<f32[embd=4, vocab=256]>, !eve.tensor<i32[pos=8]>) -> !eve.tensor<f32[embd=4, pos=8]>
    ```
  }];
  let arguments = (ins Eve_Tensor:$input, Eve_IndexTensor:$indices, Eve_AxisAttr:$axis);
  let results = (outs Eve_Tensor:$result);
  let hasCanonicalizeMethod = 1;
}

def Eve_ScatterAddOp : Eve_TensorOp<"scatter_add",
                                    "$addend `[` custom<Axis>($axis) `at` $indices `]` `plus` $updates",
                                    "{getAxis()}", "subtract(axesOf(getIndices()), {getAxis()})",
                                    [Eve_AccumulatingOpInterface]> {
  let summary = "Adds slices into a tensor at given positions";
  let description = [{
    The transpose of a `gather` whose indices share no axis with the table's other axes. `updates`
    has that gather's result type. Slices that meet are added in a fixed order.

    ```mlir
    %g = eve.scatter_add %table[vocab=256 at %tokens] plus %dx
        : (!eve.tensor<f32[embd=4, vocab=256]>, !eve.tensor<i32[pos=8]>, !eve.tensor<f32[embd=4, pos=8]>)
        -> !eve.tensor<f32[embd=4, vocab=256]>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$addend, Eve_IndexTensor:$indices, Eve_FloatTensor:$updates,
                       Eve_AxisAttr:$axis);
  let results = (outs Eve_FloatTensor:$result);
}

def Eve_LargestOp : Eve_TensorOp<"largest", "$input custom<Axis>($axis) `->` custom<Axis>($slot)",
                                 "unite({getAxis()}, {getSlot()})"> {
  let summary = "The positions of the largest elements along an axis";
  let description = [{
    Largest first, and the lower position first among equals. NaN is larger than any number.

    ```mlir
    %chosen = eve.largest %p expert=8 -> slot=2
        : (!eve.tensor<f32[expert=8, pos=4]>) -> !eve.tensor<i32[pos=4, slot=2]>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$input, Eve_AxisAttr:$axis, Eve_AxisAttr:$slot);
  let results = (outs Eve_IndexTensor:$result);
}
