// RUN: eve-opt %s -eve-autodiff | FileCheck %s
// RUN: eve-opt %s -eve-autodiff -mlir-print-debuginfo -mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=LOCATION

!embd_ffn = !eve.tensor<f32[embd=4, ffn=2]>
!embd_pos = !eve.tensor<f32[embd=4, pos=3]>
!embd_vocab = !eve.tensor<f32[embd=4, vocab=5]>
!f32 = !eve.tensor<f32>
!ffn_pos = !eve.tensor<f32[ffn=2, pos=3]>
!i32_pos = !eve.tensor<i32[pos=3]>
!pos = !eve.tensor<f32[pos=3]>
!pos_vocab = !eve.tensor<f32[pos=3, vocab=5]>

eve.variable parameter @table : f32[vocab=5, embd=4] {gradient = @grad.table}
eve.variable gradient @grad.table : f32[vocab=5, embd=4]
eve.variable parameter @w : f32[ffn=2, embd=4] {gradient = @grad.w}
eve.variable gradient @grad.w : f32[ffn=2, embd=4]
eve.variable parameter @frozen : f32[ffn=2, embd=4]
eve.variable input @x : f32[pos=3, embd=4]
eve.variable input @tokens : i32[pos=3]
eve.variable output @loss : f32

// The input and the frozen weight get no gradient, and tanh's reuses its result.
// CHECK-LABEL: @only_what_is_trained
// CHECK:       %[[Y:.*]] = eve.map tanh
// CHECK:       eve.store {{.*}} to @loss
// CHECK-NOT:   eve.dot
// CHECK:       eve.map mul %[[Y]], %[[Y]]
// CHECK-NOT:   eve.dot
// CHECK:       %grad.w = eve.load @grad.w
// CHECK-NEXT:  %[[TERM:.*]] = eve.dot %{{.*}}, %x over [pos=3]
// CHECK-NEXT:  %[[TOTAL:.*]] = eve.map add %grad.w, %[[TERM]]
// CHECK-NEXT:  eve.store %[[TOTAL]] to @grad.w
// CHECK-NEXT:  }
// LOCATION:    eve.dot {{.*}} over [pos=3] {{.*}} loc(fused<"backward">["layer"])
eve.entry @only_what_is_trained {
  %x = eve.load @x : !embd_pos
  %w = eve.load @w : !embd_ffn
  %frozen = eve.load @frozen : !embd_ffn
  %0 = eve.dot %x, %frozen over [embd=4] : (!embd_pos, !embd_ffn) -> !ffn_pos
  %1 = eve.dot %x, %w over [embd=4] : (!embd_pos, !embd_ffn) -> !ffn_pos loc("layer")
  %2 = eve.map add %0, %1 : (!ffn_pos, !ffn_pos) -> !ffn_pos
  %3 = eve.map tanh %2 : (!ffn_pos) -> !ffn_pos
  %loss = eve.reduce sum %3 over [pos=3, ffn=2] : (!ffn_pos) -> !f32
  eve.store %loss to @loss : !f32
  eve.backward %loss : !f32
}

// Both loads of a tied weight add to one total, the later use first. The target's logit becomes a
// select, and the lookup a scatter.
// CHECK-LABEL: @tied
// CHECK:       %[[IOTA:.*]] = eve.iota vocab=5
// CHECK-NEXT:  %[[TARGET:.*]] = eve.map eq %{{.*}}, %[[IOTA]]
// CHECK:       eve.map select %[[TARGET]]
// CHECK:       %[[HEAD:.*]] = eve.dot {{.*}} over [pos=3]
// CHECK-NEXT:  %[[FIRST:.*]] = eve.map add %grad.table, %[[HEAD]]
// CHECK:       %[[LOOKUP:.*]] = eve.scatter_add
// CHECK-NEXT:  %[[SECOND:.*]] = eve.map add %[[FIRST]], %[[LOOKUP]]
// CHECK-NEXT:  eve.store %[[SECOND]] to @grad.table
// CHECK-NEXT:  }
eve.entry @tied {
  %tokens = eve.load @tokens : !i32_pos
  %table = eve.load @table : !embd_vocab
  %head = eve.load @table : !embd_vocab
  %0 = eve.gather %table[vocab=5 at %tokens] : (!embd_vocab, !i32_pos) -> !embd_pos
  %1 = eve.dot %0, %head over [embd=4] : (!embd_pos, !embd_vocab) -> !pos_vocab
  %2 = eve.gather %1[vocab=5 at %tokens] : (!pos_vocab, !i32_pos) -> !pos
  %loss = eve.reduce sum %2 over [pos=3] : (!pos) -> !f32
  eve.backward %loss : !f32
}

// CHECK-LABEL: @stopped
// CHECK:       eve.reduce
// CHECK-NEXT:  }
eve.entry @stopped {
  %w = eve.load @w : !embd_ffn
  %0 = eve.map stop_gradient %w : (!embd_ffn) -> !embd_ffn
  %loss = eve.reduce sum %0 over [ffn=2, embd=4] : (!embd_ffn) -> !f32
  eve.backward %loss : !f32
}
