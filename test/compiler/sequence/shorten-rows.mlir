// RUN: eve-opt %s -eve-shorten-rows=unit=4 -cse | FileCheck %s

!f32 = !eve.tensor<f32>
!i64 = !eve.tensor<i64>
!x = !eve.tensor<f32[batch=2, pos=16]>
!table = !eve.tensor<f32[pos=16]>

eve.variable input @input.tokens : i32[batch=2, pos=16]
eve.variable input @input.weights : f32[batch=2, pos=16]
eve.variable input @input.lengths : i32[batch=2]
eve.variable input @input.key : i64
eve.variable parameter @table : f32[pos=16]
eve.variable output @output.loss : f32

// CHECK:       eve.entry @micro_step {
// CHECK:       eve.entry @micro_step.12 {
// CHECK:       eve.entry @micro_step.8 {
// CHECK-LABEL: eve.entry @micro_step.4 {
// CHECK:       %[[WEIGHTS:.*]] = eve.window %input.weights pos=16 -> "%pos"=4 at 0
// CHECK:       eve.window %[[WEIGHTS]] "%pos"=4 -> "%pos"=4 at -1
// Random numbers keep their places in the whole block.
// CHECK:       eve.random uniform {{.*}} on [batch=2, pos=16] at {{.*}} -> !eve.tensor<f32["%pos"=4, batch=2]>
// CHECK:       eve.reduce sum {{.*}} over ["%pos"=4, batch=2]
// A sum of a table is no sum over tokens.
// CHECK:       eve.reduce sum %table over [pos=16]
eve.entry @micro_step {
  %weights = eve.load @input.weights : !x
  %earlier = eve.window %weights pos=16 -> pos=16 at -1 : (!x) -> !x
  %key = eve.load @input.key : !i64
  %noise = eve.random uniform %key, %key on [batch=2, pos=16] : (!i64, !i64) -> !x
  %noisy = eve.map mul %earlier, %noise : (!x, !x) -> !x
  %weighted = eve.map mul %noisy, %weights : (!x, !x) -> !x
  %loss = eve.reduce sum %weighted over [batch=2, pos=16] : (!x) -> !f32
  %table = eve.load @table : !table
  %penalty = eve.reduce sum %table over [pos=16] : (!table) -> !f32
  %total = eve.map add %loss, %penalty : (!f32, !f32) -> !f32
  eve.store %total to @output.loss : !f32
}

// A row's last token would see padding in one copy, and nothing in another.
// CHECK:     eve.entry @eval {
// CHECK-NOT: eve.entry
eve.entry @eval {
  %weights = eve.load @input.weights : !x
  %later = eve.window %weights pos=16 -> pos=16 at 1 : (!x) -> !x
  %loss = eve.reduce sum %later over [batch=2, pos=16] : (!x) -> !f32
  eve.store %loss to @output.loss : !f32
}
