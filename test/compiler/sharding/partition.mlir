// RUN: eve-opt %s -split-input-file -eve-autodiff -eve-partition=ranks=2 -canonicalize -cse \
// RUN:   | FileCheck %s --implicit-check-not=eve.all_ --implicit-check-not=eve.reduce_scatter
// RUN: eve-opt %s -split-input-file -eve-partition=ranks=1 | FileCheck %s --check-prefix=ALONE
// ALONE-NOT: /tp

// Two branches leave partial sums, which are added before the one all-reduce.

!x = !eve.tensor<f32[embd=4, pos=8]>
!h = !eve.tensor<f32[ffn=6, pos=8]>
!w = !eve.tensor<f32[embd=4, ffn=6]>

eve.shard [ffn=6] over tp
// CHECK: module attributes {eve.mesh.tp = 2 : i64}
// CHECK: @w : f32["ffn/tp"=3, embd=4] {splits = [#eve.split<ffn=6 as "ffn/tp"=3 over tp>]}
eve.variable parameter @w : f32[ffn=6, embd=4]
eve.variable input @x : f32[pos=8, embd=4]
eve.variable output @y : f32[pos=8, embd=4]

// CHECK-LABEL: @branches
// CHECK: %[[A:.*]] = eve.dot {{.*}} over ["ffn/tp"=3]
// CHECK: %[[B:.*]] = eve.dot {{.*}} over ["ffn/tp"=3]
// CHECK: %[[SUM:.*]] = eve.map add %[[A]], %[[B]]
// CHECK: %[[Y:.*]] = eve.all_reduce %[[SUM]] over tp
// CHECK: eve.store %[[Y]] to @y
eve.entry @branches {
  %x = eve.load @x : !x
  %w = eve.load @w : !w
  %h = eve.dot %x, %w over [embd=4] : (!x, !w) -> !h
  %t = eve.map tanh %h : (!h) -> !h
  %a = eve.dot %h, %w over [ffn=6] : (!h, !w) -> !x
  %b = eve.dot %t, %w over [ffn=6] : (!h, !w) -> !x
  %y = eve.map add %a, %b : (!x, !x) -> !x
  eve.store %y to @y : !x
}

// An op that needs the axis whole gets it gathered.
// CHECK-LABEL: @shifted
// CHECK: %[[ALL:.*]] = eve.all_gather %w over tp along "%tp"=2
// CHECK: %[[WHOLE:.*]] = eve.regroup %[[ALL]] ["%tp"=2, "ffn/tp"=3] -> [ffn=6]
// CHECK: %[[MOVED:.*]] = eve.window %[[WHOLE]]
// CHECK: %[[OWN:.*]] = eve.gather %[[MOVED]][ffn=6 at
// CHECK: eve.store %[[OWN]] to @w
eve.entry @shifted {
  %w = eve.load @w : !w
  %moved = eve.window %w ffn=6 -> ffn=6 at 1 : (!w) -> !w
  eve.store %moved to @w : !w
}

// -----

// Five words on two ranks: the last position is padding.

!table = !eve.tensor<f32[embd=4, vocab=5]>
!ids = !eve.tensor<i32[pos=8]>
!x = !eve.tensor<f32[embd=4, pos=8]>
!logits = !eve.tensor<f32[pos=8, vocab=5]>
!each = !eve.tensor<f32[pos=8]>
!key = !eve.tensor<i64>

eve.shard [vocab=5] over tp
eve.variable parameter @table : f32[vocab=5, embd=4] {gradient = @grad}
eve.variable gradient @grad : f32[vocab=5, embd=4]
eve.variable input @input.tokens : i32[pos=8]
eve.variable input @x : f32[pos=8, embd=4]
eve.variable input @key : i64
eve.variable output @total : f32[pos=8]
eve.variable output @guess : i32[pos=8, best=1]

// Each rank looks up the words that it has, and adds to their gradients alone.
// CHECK-LABEL: @embed
// CHECK: %[[ROWS:.*]] = eve.gather %table["vocab/tp"=3 at %[[IDS:.*]]] :
// CHECK: eve.map select %[[OWN:.*]], %[[ROWS]],
// CHECK: eve.reduce_scatter {{.*}} -> !eve.tensor<f32[embd=4, "pos/tp"=4]>
// CHECK: eve.all_gather
// CHECK: %[[TERMS:.*]] = eve.map select %[[OWN]],
// CHECK: %[[SUM:.*]] = eve.scatter_add %{{.*}}["vocab/tp"=3 at %[[IDS]]] plus %[[TERMS]]
// CHECK: %[[GRAD:.*]] = eve.map add %grad, %[[SUM]]
// CHECK: eve.store %[[GRAD]] to @grad
eve.entry @embed {
  %table = eve.load @table : !table
  %ids = eve.load @input.tokens : !ids
  %x = eve.gather %table[vocab=5 at %ids] : (!table, !ids) -> !x
  %t = eve.map tanh %x : (!x) -> !x
  %loss = eve.reduce sum %t over [embd=4, pos=8] : (!x) -> !eve.tensor<f32>
  eve.backward %loss : !eve.tensor<f32>
}

// Padding gets no probability, and only each rank's own normaliser travels.
// CHECK-LABEL: @normalise
// CHECK: %[[NEVER:.*]] = eve.constant 0xFF800000
// CHECK: %[[REAL:.*]] = eve.map select %{{.*}}, %{{.*}}, %[[NEVER]]
// CHECK: %[[OWN:.*]] = eve.reduce logsumexp %[[REAL]] over ["vocab/tp"=3]
// CHECK: %[[ALL:.*]] = eve.all_gather %[[OWN]]
// CHECK: eve.reduce logsumexp %[[ALL]] over ["%tp"=2]
eve.entry @normalise {
  %table = eve.load @table : !table
  %x = eve.load @x : !x
  %logits = eve.dot %x, %table over [embd=4] : (!x, !table) -> !logits
  %total = eve.reduce logsumexp %logits over [vocab=5] : (!logits) -> !each
  eve.store %total to @total : !each
}

// So does only its own best word, with its score.
// CHECK-LABEL: @choose
// CHECK: eve.largest %{{.*}} "vocab/tp"=3 -> "%best"=1
// CHECK: eve.all_gather {{.*}} (!eve.tensor<f32["%best"=1, pos=8]>)
// CHECK: eve.largest %{{.*}} "%candidate"=2 -> best=1
// CHECK: eve.all_gather {{.*}} (!eve.tensor<i32["%best"=1, pos=8]>)
eve.entry @choose {
  %table = eve.load @table : !table
  %x = eve.load @x : !x
  %logits = eve.dot %x, %table over [embd=4] : (!x, !table) -> !logits
  %guess = eve.largest %logits vocab=5 -> best=1 : (!logits) -> !eve.tensor<i32[best=1, pos=8]>
  eve.store %guess to @guess : !eve.tensor<i32[best=1, pos=8]>
}

// CHECK-LABEL: @draw
// CHECK: %[[DRAWN:.*]] = eve.random normal %key, %key on [vocab=5, embd=4] at {{.*}} -> !eve.tensor<f32[embd=4, "vocab/tp"=3]>
// CHECK: %[[PADDED:.*]] = eve.map select %{{.*}}, %[[DRAWN]],
// CHECK: eve.store %[[PADDED]] to @table
eve.entry @draw {
  %key = eve.load @key : !key
  %drawn = eve.random normal %key, %key on [vocab=5, embd=4] : (!key, !key) -> !table
  eve.store %drawn to @table : !table
}
