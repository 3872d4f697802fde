// RUN: eve-opt %s -split-input-file -verify-diagnostics -eve-assign-layouts -eve-fuse | FileCheck %s
// RUN: eve-opt %s -split-input-file -verify-diagnostics -eve-assign-layouts -eve-fuse -eve-lower-to-plan \
// RUN:   | FileCheck %s --check-prefix=PLAN

!x = !eve.tensor<f32[batch=2, embd=32, pos=128]>
!count = !eve.tensor<i32>
eve.variable input @m : i32
eve.variable input @n : i32
eve.variable input @x : f32[batch=2, pos=128, embd=32]
eve.variable output @y : f32[batch=2, pos=128, embd=32]
eve.variable output @z : f32[batch=2, pos=128, embd=32]

// The bounded axis leads the rows. Different extents keep the launches apart, but not the kernels.
// CHECK: eve.fusion rows [pos=128, batch=2] %x, %m below %m
// CHECK: eve.fusion rows [pos=128, batch=2] %x, %n below %n
// PLAN: plan.launch @fusion_0(
// PLAN: plan.launch @fusion_0(
eve.entry @two_extents {
  %m = eve.load @m : !count
  %n = eve.load @n : !count
  %x = eve.load @x : !x
  %some = eve.bound %x pos=128 below %m : (!x, !count) -> !x
  %y = eve.map exp %some : (!x) -> !x
  %others = eve.bound %x pos=128 below %n : (!x, !count) -> !x
  %z = eve.map exp %others : (!x) -> !x
  eve.store %y to @y : !x
  eve.store %z to @z : !x
}

// -----

!x = !eve.tensor<f32[pos=8]>
!count = !eve.tensor<i32>
eve.variable state @x : f32[pos=8]

eve.entry @mixed {
  %m = eve.constant 3 : i32
  %n = eve.constant 4 : i32
  %x = eve.load @x : !x
  %some = eve.bound %x pos=8 below %m : (!x, !count) -> !x
  %others = eve.bound %x pos=8 below %n : (!x, !count) -> !x
  // expected-error @below {{has two bounds, on [pos=8] and on [pos=8]}}
  %y = eve.map add %some, %others : (!x, !x) -> !x
  eve.store %y to @x : !x
}

// -----

!x = !eve.tensor<f32[pos=8]>
eve.variable state @x : f32[pos=8]
eve.variable output @best : i32[slot=2]

eve.entry @across {
  %n = eve.constant 4 : i32
  %x = eve.load @x : !x
  %some = eve.bound %x pos=8 below %n : (!x, !eve.tensor<i32>) -> !x
  // expected-error @below {{has no kernel that works across the bounded [pos=8]}}
  %best = eve.largest %some pos=8 -> slot=2 : (!x) -> !eve.tensor<i32[slot=2]>
  eve.store %best to @best : !eve.tensor<i32[slot=2]>
}
