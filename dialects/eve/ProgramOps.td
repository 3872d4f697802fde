// The structure of a program: variables, entries and the marks that passes leave in them.

def Eve_VariableOp : Eve_Op<"variable", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Memory that lasts from one entry to the next";
  let description = [{
    `order` lists the axes as they lie in memory, which for a parameter is also its order on disk.

    A variable that weights files hold has `tensors` and `shape`. It is cut into as many equal
    pieces as `tensors` has elements (a stack of experts has one for each). Each piece has the
    dimensions `shape`, and its element of `tensors` lists the names that it goes by. A trained
    parameter names its `gradient`, a variable of the same type and order.

    `stack` lists the axes of `order` along which modules are stacked. On a mesh, `order` is what one
    rank holds, and `splits` say of which axes it holds only a part; `tensors` and `shape` still
    describe the whole. Each rank's gradient is a partial sum over all the ranks that hold the same
    part, until a pass adds them up.

    A cache carries what generation needs of earlier positions. It is never saved.

    Under ZeRO, `share_of` is the order that it would have on this rank, and `order` is that of the
    rank's [share](#evetake_share-evetakeshareop) of that. An input that `measures` a variable holds
    the number of blocks in the rank's share of it. In a CUDA program, a variable may lie `on_host`.

    An option is an `f32` scalar. Its `initial` value says how its flag is read: a float, an integer,
    a boolean, or a string from `choices`, which the variable holds as an index.

    ```mlir
    eve.variable parameter @head.weight : f32[vocab=256, embd=64]
        {gradient = @grad.head.weight, shape = array<i64: 256, 64>, tensors = [["head.weight"]]}
    eve.variable option @option.lr : f32 {help = "Peak learning rate.", initial = 1.0e-3}
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Eve_Role:$role, TypeAttr:$element,
                       Eve_AxesAttr:$order, OptionalAttr<FlatSymbolRefAttr>:$gradient,
                       OptionalAttr<TypedArrayAttrBase<StrArrayAttr, "lists of names">>:$tensors,
                       OptionalAttr<DenseI64ArrayAttr>:$shape, OptionalAttr<AnyAttr>:$initial,
                       OptionalAttr<StrArrayAttr>:$choices, OptionalAttr<StrAttr>:$help,
                       OptionalAttr<Eve_AxesAttr>:$stack,
                       OptionalAttr<TypedArrayAttrBase<Eve_SplitAttr, "splits">>:$splits,
                       OptionalAttr<Eve_AxesAttr>:$share_of,
                       OptionalAttr<FlatSymbolRefAttr>:$measures, UnitAttr:$on_host);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "Role":$role, "::mlir::Type":$element,
                   "::llvm::ArrayRef<AxisAttr>":$order), [{
      build($_builder, $_state, name, role, element, order, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
    }]>
  ];
  let assemblyFormat = "$role $sym_name `:` custom<Element>($element, $order) attr-dict";
  let extraClassDeclaration = [{
    TensorType getType() { return TensorType::get(getElement(), getOrder()); }
    /// Null unless it is split over this one axis of the mesh.
    SplitAttr getSplit(Group group);
    /// The order of what its replicas hold, or share out.
    AxesRef getLocalOrder() { return getShareOf().value_or(getOrder()); }
    /// The order that it has on one device.
    Axes getWholeOrder();
    /// The ranks that hold the same part of it.
    Group getReplicas();
    /// Leaves each of `ranks` with its part of `axis`.
    void split(AxisAttr axis, Group group, int64_t ranks);
  }];
  let hasVerifier = 1;
}

def Eve_EntryOp : Eve_Op<"entry", [Symbol, IsolatedFromAbove, NoTerminator, SingleBlock,
                                   NoRegionArguments, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Something that the runtime can run";
  let description = [{
    Every load sees a variable as it was when the entry began, and the stores take effect together
    when it ends. So loads are pure, and passes may reorder ops freely. An entry stores to a variable
    at most once.

    ```mlir
    eve.entry @halve {
      %0 = eve.load @w : !eve.tensor<f32[embd=64]>
      ...
      eve.store %2 to @w : !eve.tensor<f32[embd=64]>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name), [{
      $_state.getOrAddProperties<Properties>().sym_name = $_builder.getStringAttr(name);
      $_state.addRegion()->emplaceBlock();
    }]>
  ];
  let assemblyFormat = "$sym_name attr-dict-with-keyword $bodyRegion";
  let hasVerifier = 1;
}

def Eve_LoadOp : Eve_Op<"load", [Pure, HasParent<"EntryOp">,
                                 DeclareOpInterfaceMethods<SymbolUserOpInterface>,
                                 DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "The value that a variable had when the entry began";
  let description = [{
    ```mlir
    %head.weight = eve.load @head.weight : !eve.tensor<f32[embd=64, vocab=256]>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$variable);
  let results = (outs Eve_Tensor:$result);
  let builders = [
    OpBuilder<(ins "VariableOp":$variable), [{
      build($_builder, $_state, variable.getType(), variable.getSymName());
    }]>
  ];
  let assemblyFormat = "$variable attr-dict `:` qualified(type($result))";
}

def Eve_StoreOp : Eve_Op<"store", [HasParent<"EntryOp">, MemoryEffects<[MemWrite]>,
                                   DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Sets a variable when the entry ends";
  let description = [{
    ```mlir
    eve.store %loss to @output.loss : !eve.tensor<f32>
    ```
  }];
  let arguments = (ins Eve_Tensor:$value, FlatSymbolRefAttr:$variable);
  let assemblyFormat = "$value `to` $variable attr-dict `:` qualified(type($value))";
}

def Eve_BackwardOp : Eve_Op<"backward", [HasParent<"EntryOp">, MemoryEffects<[MemWrite]>]> {
  let summary = "Adds a scalar's derivatives to the gradients of the trained parameters";
  let description = [{
    `-eve-autodiff` replaces it with ordinary ops.

    ```mlir
    eve.backward %objective : !eve.tensor<f32>
    ```
  }];
  let arguments = (ins Eve_FloatTensor:$objective);
  let assemblyFormat = "$objective attr-dict `:` qualified(type($objective))";
  let hasVerifier = 1;
}

def Eve_FusionOp : Eve_Op<"fusion", [Pure, IsolatedFromAbove, AttrSizedOperandSegments,
                                     SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Ops that run as one row kernel";
  let description = [{
    The kernel is parallel over `rows` and sweeps each row one or more times. Only its results reach
    memory. A reduction inside either keeps all of `rows` or reduces all of them; one that reduces
    them can only be yielded. If there is an `extent`, the first of `rows` is bounded by it.

    ```mlir
    %y = eve.fusion rows [pos=8] %x
        : (!eve.tensor<f32[embd=4, pos=8]>) -> !eve.tensor<f32[embd=4, pos=8]> {
    ^bb0(%a: !eve.tensor<f32[embd=4, pos=8]>):
      %s = eve.reduce sum %a over [embd=4] : ...
      %q = eve.map div %a, %s : ...
      eve.yield %q : !eve.tensor<f32[embd=4, pos=8]>
    }
    ```
  }];
  let arguments = (ins Variadic<Eve_Tensor>:$inputs, Optional<Eve_IndexTensor>:$extent,
                       Eve_AxesAttr:$rows);
  let results = (outs Variadic<Eve_Tensor>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `rows` custom<Axes>($rows) $inputs (`below` $extent^)? attr-dict `:`
    functional-type(operands, results) $bodyRegion
  }];
  let extraClassDeclaration = [{
    ::mlir::OperandRange getYielded() { return getBody()->getTerminator()->getOperands(); }
  }];
  let hasRegionVerifier = 1;
}

def Eve_YieldOp : Eve_Op<"yield", [Pure, Terminator,
                                   ParentOneOf<["FusionOp", "ScanOp", "ScanGradOp"]>]> {
  let summary = "Gives the results of a fusion, or of one step of a scan";
  let arguments = (ins Variadic<Eve_Tensor>:$values);
  let builders = [OpBuilder<(ins), [{ /* no values */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
