// RUN: eve-opt %s -canonicalize | FileCheck %s

!embd = !eve.tensor<f32[embd=4]>
!embd_one = !eve.tensor<f32[embd=4, one=1]>
!embd_pos = !eve.tensor<f32[embd=4, pos=3]>
!embd_vocab = !eve.tensor<f32[embd=4, vocab=5]>
!f32 = !eve.tensor<f32>
!half_pos_two = !eve.tensor<f32[half=2, pos=3, two=2]>
!i1 = !eve.tensor<i1>
!i32 = !eve.tensor<i32>
!pos_vocab = !eve.tensor<f32[pos=3, vocab=5]>
!two = !eve.tensor<f32[two=2]>
!vocab = !eve.tensor<f32[vocab=5]>

eve.variable input @x : f32[pos=3, embd=4]
eve.variable input @v : f32[embd=4]
eve.variable input @w : f32[vocab=5, embd=4]
eve.variable input @position : i32
eve.variable output @y : f32[pos=3, embd=4]
eve.variable output @logits : f32[vocab=5]

// CHECK-LABEL: @identities
// CHECK-NEXT:  %x = eve.load
// CHECK-NEXT:  eve.store %x
eve.entry @identities {
  %zero = eve.constant 0.0 : f32
  %one = eve.constant 1.0 : f32
  %true = eve.constant true
  %x = eve.load @x : !embd_pos
  %0 = eve.map add %zero, %x : (!f32, !embd_pos) -> !embd_pos
  %1 = eve.map mul %0, %one : (!embd_pos, !f32) -> !embd_pos
  %2 = eve.map sub %1, %zero : (!embd_pos, !f32) -> !embd_pos
  %3 = eve.map div %2, %one : (!embd_pos, !f32) -> !embd_pos
  %4 = eve.map pow %3, %one : (!embd_pos, !f32) -> !embd_pos
  %5 = eve.map select %true, %4, %zero : (!i1, !embd_pos, !f32) -> !embd_pos
  %6 = eve.broadcast %5 along [] : (!embd_pos) -> !embd_pos
  %7 = eve.reduce sum %6 over [] : (!embd_pos) -> !embd_pos
  %8 = eve.window %7 pos=3 -> pos=3 at 0 : (!embd_pos) -> !embd_pos
  %9 = eve.regroup %8 [embd=4] -> [two=2, half=2] : (!embd_pos) -> !half_pos_two
  %10 = eve.regroup %9 [two=2, half=2] -> [embd=4] : (!half_pos_two) -> !embd_pos
  %11 = eve.stack %zero, %one along two=2 : (!f32, !f32) -> !two
  %12, %13 = eve.unbind %11 along two=2 : (!two) -> (!f32, !f32)
  %14 = eve.map mul %10, %13 : (!embd_pos, !f32) -> !embd_pos
  eve.store %14 to @y : !embd_pos
}

// 0 * NaN is NaN, and 0 - x is not x.
// CHECK-LABEL: @not_identities
// CHECK:       eve.map mul
// CHECK:       eve.map sub
eve.entry @not_identities {
  %zero = eve.constant 0.0 : f32
  %x = eve.load @x : !embd_pos
  %0 = eve.map mul %x, %zero : (!embd_pos, !f32) -> !embd_pos
  %1 = eve.map sub %zero, %0 : (!f32, !embd_pos) -> !embd_pos
  eve.store %1 to @y : !embd_pos
}

// CHECK-LABEL: @broadcasts_sink
// CHECK:       %[[EXP:.*]] = eve.map exp %v
// CHECK-NEXT:  eve.broadcast %[[EXP]] along [pos=3]
eve.entry @broadcasts_sink {
  %v = eve.load @v : !embd
  %0 = eve.broadcast %v along [pos=3] : (!embd) -> !embd_pos
  %1 = eve.map exp %0 : (!embd_pos) -> !embd_pos
  eve.store %1 to @y : !embd_pos
}

// CHECK-LABEL: @small_powers
// CHECK:       %[[SQUARE:.*]] = eve.map mul %x, %x
// CHECK-NEXT:  %[[CUBE:.*]] = eve.map mul %[[SQUARE]], %x
// CHECK-NEXT:  eve.map pow %[[CUBE]]
eve.entry @small_powers {
  %three = eve.constant 3.0 : f32
  %fraction = eve.constant 2.5 : f32
  %x = eve.load @x : !embd_pos
  %0 = eve.map pow %x, %three : (!embd_pos, !f32) -> !embd_pos
  %1 = eve.map pow %0, %fraction : (!embd_pos, !f32) -> !embd_pos
  eve.store %1 to @y : !embd_pos
}

// CHECK-LABEL: @one_element
// CHECK:       eve.regroup %{{.*}} [one=1] -> []
eve.entry @one_element {
  %x = eve.load @x : !embd_pos
  %0 = eve.window %x pos=3 -> one=1 at 2 : (!embd_pos) -> !embd_one
  %1 = eve.reduce logsumexp %0 over [one=1] : (!embd_one) -> !embd
  eve.store %1 to @v : !embd
}

// CHECK-LABEL: @logits_of_one_position
// CHECK:       %[[ROW:.*]] = eve.gather %x[pos=3 at %position]
// CHECK-NEXT:  eve.dot %[[ROW]], %w
eve.entry @logits_of_one_position {
  %x = eve.load @x : !embd_pos
  %w = eve.load @w : !embd_vocab
  %position = eve.load @position : !i32
  %0 = eve.dot %x, %w over [embd=4] : (!embd_pos, !embd_vocab) -> !pos_vocab
  %1 = eve.gather %0[pos=3 at %position] : (!pos_vocab, !i32) -> !vocab
  eve.store %1 to @logits : !vocab
}

// CHECK-LABEL: @joined_tables
// CHECK-NOT:   eve.concat
// CHECK-DAG:   %[[FIRST:.*]] = eve.gather %x[pos=3 at %position]
// CHECK-DAG:   %[[MOVED:.*]] = eve.map sub %position, %[[THREE:.*]] :
// CHECK-DAG:   %[[SECOND:.*]] = eve.gather %y[pos=3 at %[[MOVED]]]
// CHECK-DAG:   %[[IS_FIRST:.*]] = eve.map lt %position, %[[THREE]] :
// CHECK:       eve.map select %[[IS_FIRST]], %[[FIRST]], %[[SECOND]]
eve.entry @joined_tables {
  %x = eve.load @x : !embd_pos
  %y = eve.load @y : !embd_pos
  %position = eve.load @position : !i32
  %0 = eve.concat %x, %y [pos=3, pos=3] -> both=6
      : (!embd_pos, !embd_pos) -> !eve.tensor<f32[both=6, embd=4]>
  %1 = eve.gather %0[both=6 at %position] : (!eve.tensor<f32[both=6, embd=4]>, !i32) -> !embd
  eve.store %1 to @v : !embd
}
