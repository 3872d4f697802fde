// Recurrences, and their derivative.

class Eve_ScanningOp<string mnemonic>
    : Eve_Op<mnemonic, [Pure, IsolatedFromAbove, SingleBlock, AttrSizedOperandSegments,
                        InferTypeOpAdaptor, Eve_AxisOpInterface, Eve_ScanOpInterface]> {
  let results = (outs Variadic<Eve_Tensor>:$results);
  let skipDefaultBuilders = 1;
  let extraClassDeclaration = "Axes getWholeAxes();";
}

def Eve_ScanOp : Eve_ScanningOp<"scan"> {
  let summary = "Carries states from each position of an axis to the next";
  let description = [{
    The body takes one step. It has an argument for each operand, and yields the new states and then
    any outputs. An input that has `axis` is seen at the step's position, and any other is the same
    in each step.

    The body's types leave out the *mapped* axes, which are all others that the operands have. Each
    of their positions has states of its own, and operands repeat along those that they lack. So the
    body does not change when a pass cuts or renames a mapped axis. It may hold the ops for which
    `canRunInScan` holds, and it is never rounded.

    The results have all mapped axes. They are the last states, then the outputs along `axis`, and
    with `saves` the states before every `interval`th step, along the axis `%saved`.

    ```mlir
    %last, %sums = eve.scan pos=8 every 8 (%zeros) with (%x)
        : (!eve.tensor<f32[embd=4]>, !eve.tensor<f32[embd=4, pos=8]>)
        -> (!eve.tensor<f32[embd=4]>, !eve.tensor<f32[embd=4, pos=8]>) {
    ^bb0(%sum: !eve.tensor<f32>, %term: !eve.tensor<f32>):
      %next = eve.map add %sum, %term : ...
      eve.yield %next, %next : !eve.tensor<f32>, !eve.tensor<f32>
    }
    ```
  }];
  let arguments = (ins Variadic<Eve_FloatTensor>:$states, Variadic<Eve_Tensor>:$inputs,
                       Eve_AxisAttr:$axis, ConfinedAttr<I64Attr, [IntPositive]>:$interval,
                       UnitAttr:$saves);
  let regions = (region SizedRegion<1>:$bodyRegion);
  // It takes the block out of `body`.
  let builders = [
    OpBuilder<(ins "::mlir::ValueRange":$states, "::mlir::ValueRange":$inputs, "AxisAttr":$axis,
                   "int64_t":$interval, "bool":$saves, "::mlir::Region &":$body)>
  ];
  let assemblyFormat = [{
    custom<Axis>($axis) `every` $interval (`saves` $saves^)? ` ` `(` $states `)` `with` ` `
    `(` $inputs `)` attr-dict `:` functional-type(operands, results) $bodyRegion
  }];
}

def Eve_ScanGradOp : Eve_ScanningOp<"scan_grad"> {
  let summary = "The derivative of a scan";
  let description = [{
    A scan from the last position to the first, whose `states` are gradients. For each of `saved`,
    the body sees the state that the forward scan had before the step. `replay` yields those states
    after the step, and so recomputes an interval from its start: no step is ever undone. It has the
    body's arguments, but cannot use `states`.

    The results are the last states and the outputs, with all mapped axes. Summing a gradient over
    those that its input lacks is left to a `reduce`, so that they are mapped here too.
  }];
  let arguments = (ins Variadic<Eve_FloatTensor>:$states, Variadic<Eve_FloatTensor>:$saved,
                       Variadic<Eve_Tensor>:$inputs, Eve_AxisAttr:$axis,
                       ConfinedAttr<I64Attr, [IntPositive]>:$interval);
  let regions = (region SizedRegion<1>:$bodyRegion, SizedRegion<1>:$replayRegion);
  let builders = [
    OpBuilder<(ins "::mlir::ValueRange":$states, "::mlir::ValueRange":$saved,
                   "::mlir::ValueRange":$inputs, "AxisAttr":$axis, "int64_t":$interval,
                   "::mlir::Region &":$body, "::mlir::Region &":$replay)>
  ];
  let assemblyFormat = [{
    custom<Axis>($axis) `every` $interval ` ` `(` $states `)` `from` ` ` `(` $saved `)` `with` ` `
    `(` $inputs `)` attr-dict `:` functional-type(operands, results) $bodyRegion
    `replay` $replayRegion
  }];
}
