#ifndef EVE_SHARDING_PASSES_TD
#define EVE_SHARDING_PASSES_TD

include "mlir/Pass/PassBase.td"

// The passes that spread a program over a mesh, in the order in which they run.

def PartitionPass : Pass<"eve-partition", "::mlir::ModuleOp"> {
  let summary = "Splits a program over the ranks of `tp`";
  let description = [{
    `eve.shard` lines say which variables are split. From there each value is *whole* on every rank,
    *split* along one axis, or a *partial* sum, and each op runs in the way that moves the least:

    - on a piece of an axis that it maps, which splits its result;
    - on a piece of an axis that it sums, which leaves a partial result;
    - on partial operands, if it is linear in them;
    - or whole.

    A partial sum is reduced at the last moment, by a `reduce_scatter` along the positions if it has
    them. What lies between two products so runs on each rank's own positions. An axis that a model
    asked to split is gathered only if an op needs it whole: a `gather` along it masks the indices
    that another rank holds, and `max`, `logsumexp` and `largest` combine each rank's own result.

    An axis that `ranks` does not divide is padded. Variables keep zeros there, and other values are
    masked before anything sums them. The gradient of a parameter that stays whole is left partial.
  }];
  let options = [Option<"ranks", "ranks", "int64_t", "1", "The size of `tp`">];
}

def SplitExpertsPass : Pass<"eve-split-experts", "::mlir::ModuleOp"> {
  let summary = "Spreads stacks of experts over the ranks of `ep`";
  let description = [{
    Each rank has inputs of its own, and keeps its part of the variables that are stacked along the
    axis of an `eve.shard ... over ep`. Rows that `dispatch` sorted go to their experts by an
    `all_to_all`, stay there for as long as ops need nothing else of their rank's, and then come back.

    A rank may receive every row, so the layers share their buffers: nothing that lies with the experts
    outlasts the next layer's exchange. The backward pass sends the rows again and recomputes the
    experts. The routing is kept.

    Any other use of a split stack gathers it, and reduce-scatters its gradient. A stack's gradient is
    thus the sum over `ep`, while the other gradients are left partial.

    In the entries that set parameters and state, all ranks have the same inputs. Those are split as
    `-eve-partition` would split them.
  }];
  let options = [Option<"ranks", "ranks", "int64_t", "1", "The size of `ep`">];
}

def ShareOutPass : Pass<"eve-share-out", "::mlir::ModuleOp"> {
  let summary = "Leaves each replica of a variable with only its share: ZeRO";
  let description = [{
    Stage 1 shares out the optimizer's state, stage 2 the gradients too, and stage 3 the parameters.
    A variable of up to 64 elements stays whole, as does one that a micro-step assigns.

    An entry that sets such variables, as the update and the starts do, runs its maps and its full
    sums on shares. Any other op gets its operands gathered, so an optimizer need not be elementwise.
    A whole parameter is updated on the rank's share and then gathered.

    In other entries, weights are gathered in buckets, each while the one before is in use. They are
    gathered again for a use that is further away, such as the backward pass, and rounded before they
    travel. A micro-step's terms of a gradient meet in a temporary, whose sum over the ranks is added
    to the share while the next bucket is computed.

    `-cse` would merge the gathers, so it must not follow.
  }];
  let options = [
    Option<"stage", "stage", "int", "0", "0, 1, 2 or 3">,
    Option<"bucketBytes", "bucket-bytes", "int64_t", "0",
           "The most that a bucket of several tensors holds (0: suit the model)">
  ];
}

def SumGradientsPass : Pass<"eve-sum-gradients", "::mlir::ModuleOp"> {
  let summary = "Sums each gradient over its replicas, in the last micro-step";
  let description = [{
    This is data parallelism. A gradient is summed where it lies, in a bucket with others of the
    same replicas, as soon as the micro-step is done with them all. If the update reads only the
    rank's share of a gradient, a `reduce_scatter` takes the place of the `all_reduce`. Gradients that
    are shared out have been summed already.

    It adds nothing but collectives that work in place, which a group of one rank skips.
  }];
  let options = [Option<"bucketBytes", "bucket-bytes", "int64_t", "0",
                        "The most that a bucket of several tensors holds (0: suit the model)">];
  let dependentDialects = ["::eve::plan::PlanDialect"];
}

def OverlapCollectivesPass : Pass<"eve-overlap-collectives", "::mlir::ModuleOp"> {
  let summary = "Starts collectives early, and waits for them late";
  let description = [{
    Neighbouring collectives of one kind become one bucket. Each then moves up to the command that
    makes its input, if that is a few launches away, and runs in the background until a command
    needs its memory. If the very next command does, the collective and the launch that feeds it
    overtake one independent launch. One that nothing overlaps stays in the foreground.
  }];
  let dependentDialects = ["::eve::plan::PlanDialect"];
}

def VerifySchedulePass : Pass<"eve-verify-schedule", "::mlir::ModuleOp"> {
  let summary = "Shows that the members of each group issue the same collectives in the same order";
  let description = [{
    All ranks run one list of commands, one collective at a time. They could differ only through what
    they decide at run time, so the pass checks that:

    - each group is made of the mesh's axes, and each gather and scatter has a part for each member;
    - the `ends` that size an `all_to_all` are equal in its group, by following from each variable
      the axes of the mesh along which memory may differ;
    - only a micro-step skips collectives, and only those that work in place on variables;
    - each collective in the background is waited for once, and until then no command touches its
      memory, and no other temporary lies there.
  }];
}

#endif // EVE_SHARDING_PASSES_TD
