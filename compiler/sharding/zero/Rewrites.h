// The steps of `-eve-share-out`. Each starts from an entry whose loads and stores still have the
// types of whole tensors, and leaves what it replaces for the pass to erase.
#pragma once

#include "compiler/sharding/zero/ShareBuilder.h"

namespace eve::sharding {

/// Gathers each shared-out weight a bucket ahead of its use, and again if the next use is far off.
void gatherWeights(EntryOp entry, ShareBuilder &builder, int64_t bucketBytes);

/// Has a micro-step sum its terms of each shared-out gradient, and add to the rank's share.
void scatterGradients(EntryOp entry, ShareBuilder &builder, int64_t bucketBytes);

/// For an entry that replicas run on the same values. `isInShares` says of which variables a rank
/// may read only its share.
void workOnShares(EntryOp entry, ShareBuilder &builder,
                  llvm::function_ref<bool(VariableOp)> isInShares);

/// Adds up the operands of these sums of scalars first, so that few collectives remain.
void deferSums(EntryOp entry, TensorBuilder &builder, llvm::ArrayRef<AllReduceOp> sums);

} // namespace eve::sharding
