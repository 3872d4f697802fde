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
    that another rank holds, and a `max` or `logsumexp` combines each rank's own result.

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

#endif // EVE_SHARDING_PASSES_TD
