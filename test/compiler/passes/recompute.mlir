// RUN: eve-opt %s -eve-autodiff -eve-recompute | FileCheck %s --check-prefixes=CHECK,LOW
// RUN: eve-opt %s -eve-autodiff -eve-recompute=price=1048576 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,HIGH
// RUN: eve-opt %s -eve-autodiff -eve-recompute='price=64 dearer-layers=1' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FIRST
// RUN: not eve-opt %s -eve-recompute=price=-1 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: error: the price of a byte must be from 0 to 1048576

!f32 = !eve.tensor<f32>
!pos = !eve.tensor<f32[pos=8]>
!x = !eve.tensor<f32[embd=384, pos=8]>
!h = !eve.tensor<f32[ffn=1024, pos=8]>
!w = !eve.tensor<f32[embd=384, ffn=1024]>

eve.variable input @x : f32[pos=8, embd=384]
eve.variable parameter @up : f32[ffn=1024, embd=384] {gradient = @grad.up}
eve.variable gradient @grad.up : f32[ffn=1024, embd=384]
eve.variable parameter @down : f32[embd=384, ffn=1024] {gradient = @grad.down}
eve.variable gradient @grad.down : f32[embd=384, ffn=1024]

// CHECK-LABEL: @two_layers
// CHECK:       %[[UP0:.*]] = eve.dot %x, %up
// CHECK:       %[[BETWEEN:.*]] = eve.dot %{{.*}}, %down over [ffn=1024]
// CHECK:       %[[UP1:.*]] = eve.dot %[[BETWEEN]], %up
// CHECK:       eve.reduce sum

// An activation is cheap, and a dot is not.
// LOW-NOT:     eve.dot %{{.*}}, %up over [embd=384]
// LOW:         eve.map sin %[[UP1]]
// LOW-NOT:     eve.dot %{{.*}}, %up over [embd=384]
// LOW:         eve.map sin %[[UP0]]

// At any price, each layer starts again from its saved input, when its turn comes.
// HIGH:        %[[AGAIN:.*]] = eve.dot %[[BETWEEN]], %up over [embd=384]
// HIGH-NEXT:   eve.map sin %[[AGAIN]]
// HIGH:        eve.dot %{{.*}}, %up over [ffn=1024]
// HIGH:        eve.dot %x, %up over [embd=384]

// A dot of depth 384 costs about 100 additions for a byte.
// FIRST-NOT:   eve.dot %[[BETWEEN]], %up over [embd=384]
// FIRST:       eve.dot %x, %up over [embd=384]
eve.entry @two_layers {
  %x = eve.load @x : !x
  %up = eve.load @up : !w
  %down = eve.load @down : !w
  %0 = eve.dot %x, %up over [embd=384] : (!x, !w) -> !h loc("layers.0.up")
  %1 = eve.map sin %0 : (!h) -> !h loc("layers.0")
  %2 = eve.dot %1, %down over [ffn=1024] : (!h, !w) -> !x loc("layers.0.down")
  %3 = eve.dot %2, %up over [embd=384] : (!x, !w) -> !h loc("layers.1.up")
  %4 = eve.map sin %3 : (!h) -> !h loc("layers.1")
  %5 = eve.dot %4, %down over [ffn=1024] : (!h, !w) -> !x loc("layers.1.down")
  %6 = eve.reduce sum %5 over [embd=384, pos=8] : (!x) -> !f32
  eve.backward %6 : !f32
}

// A long sum is saved, since another kernel might round it differently.
// CHECK-LABEL: @long_sum
// CHECK:       eve.reduce sum %{{.*}} over [ffn=1024]
// CHECK-NOT:   eve.reduce sum %{{.*}} over [ffn=1024]
// CHECK:       eve.store
eve.entry @long_sum {
  %x = eve.load @x : !x
  %up = eve.load @up : !w
  %0 = eve.dot %x, %up over [embd=384] : (!x, !w) -> !h loc("layers.0")
  %1 = eve.reduce sum %0 over [ffn=1024] : (!h) -> !pos loc("layers.0")
  %2 = eve.map sin %1 : (!pos) -> !pos loc("layers.0")
  %3 = eve.reduce sum %2 over [pos=8] : (!pos) -> !f32
  eve.backward %3 : !f32
}
