// RUN: eve-opt %s -eve-cuda-round-frozen | eve-opt | FileCheck %s
// RUN: eve-opt %s -eve-cuda-round-frozen -eve-cuda-offload=parameters \
// RUN:   | FileCheck %s --check-prefix=OFFLOAD

// OFFLOAD: cache @rounded.frozen : f32[n=128]{{$}}
// OFFLOAD: cache @rounded.shared {{.*}}on_host

// CHECK: parameter @frozen {{.*}}on_host
// CHECK-NEXT: cache @rounded.frozen : f32[n=128]{{$}}
eve.variable parameter @frozen : f32[n=128] {shape = array<i64: 128>, tensors = [["frozen"]]}
// CHECK-NEXT: parameter @shared {{.*}}on_host
// CHECK-NEXT: cache @rounded.shared : f32[n=128] {share_of = #eve.axes<[m=128]>}
eve.variable parameter @shared : f32[n=128] {share_of = #eve.axes<[m=128]>}
// CHECK-NOT: {{on_host|cache}}
eve.variable parameter @trained : f32[n=128] {gradient = @gradient}
eve.variable gradient @gradient : f32[n=128]
eve.variable parameter @read_unrounded : f32[n=128]
eve.variable parameter @overwritten : f32[n=128]

!wide = !plan.view<f32[n=128]>
!narrow = !plan.view<bf16[n=128]>
!tensor = !eve.tensor<f32[n=128]>
plan.kernel @round : (!wide) -> !narrow {
^bb0(%x: !tensor):
  %y = eve.fusion rows [] %x : (!tensor) -> !tensor {
  ^bb0(%a: !tensor):
    %b = eve.map round_bf16 %a : (!tensor) -> !tensor
    eve.yield %b : !tensor
  }
}

// CHECK-LABEL: plan.entry @init
plan.entry @init {
  %0 = plan.alloc 512
  %drawn = plan.view %0 at 0 : !wide
  // CHECK: plan.variable @frozen
  %frozen = plan.variable @frozen
  %w = plan.view %frozen at 0 : !wide
  plan.copy %drawn to %w : !wide
}

// CHECK-LABEL: plan.entry @micro_step
plan.entry @micro_step {
  // CHECK-NEXT: %[[ROUNDED:.*]] = plan.variable @rounded.frozen
  // CHECK-NEXT: %[[W:.*]] = plan.view %[[ROUNDED]] at 0
  %frozen = plan.variable @frozen
  %w = plan.view %frozen at 0 : !wide
  %0 = plan.alloc 256
  %r = plan.view %0 at 0 : !narrow
  plan.launch @round(%w) into (%r) : (!wide) -> !narrow
  // CHECK-NOT: plan.launch
  // CHECK: plan.copy %[[W]] to
  %1 = plan.alloc 256
  %use = plan.view %1 at 0 : !narrow
  plan.copy %r to %use : !narrow

  // The share is gathered from the cache, into a buffer that stays a temporary.
  // CHECK-NEXT: %[[SHARED:.*]] = plan.variable @rounded.shared
  // CHECK-NEXT: %[[BUFFER:.*]] = plan.alloc 256
  // CHECK-NEXT: %[[MINE:.*]] = plan.view %[[SHARED]] at 0 :
  // CHECK-NEXT: %[[ALL:.*]] = plan.view %[[BUFFER]] at 0 :
  // CHECK-NEXT: all_gather (%[[MINE]]) into (%[[ALL]])
  %shared = plan.variable @shared
  %s = plan.view %shared at 0 : !wide
  %2 = plan.alloc 256
  %mine = plan.view %2 at 0 share dp : !narrow
  plan.launch @round(%s) into (%mine) : (!wide) -> !narrow
  %all = plan.view %2 at 0 : !narrow
  plan.collective all_gather (%mine) into (%all) over dp {in_shares} : (!narrow) -> !narrow

  // CHECK-COUNT-3: plan.launch @round
  %trained = plan.variable @trained
  %t = plan.view %trained at 0 : !wide
  %3 = plan.alloc 256
  %rt = plan.view %3 at 0 : !narrow
  plan.launch @round(%t) into (%rt) : (!wide) -> !narrow

  %read = plan.variable @read_unrounded
  %u = plan.view %read at 0 : !wide
  %4 = plan.alloc 256
  %ru = plan.view %4 at 0 : !narrow
  plan.launch @round(%u) into (%ru) : (!wide) -> !narrow

  %overwritten = plan.variable @overwritten
  %o = plan.view %overwritten at 0 : !wide
  %5 = plan.alloc 256
  %ro = plan.view %5 at 0 : !narrow
  plan.launch @round(%o) into (%ro) : (!wide) -> !narrow
  plan.copy %rt to %ro : !narrow
}

// CHECK-LABEL: plan.entry @eval
plan.entry @eval {
  // CHECK-NEXT: plan.variable @rounded.frozen{{$}}
  // CHECK-NOT: plan.launch
  %frozen = plan.variable @frozen
  %w = plan.view %frozen at 0 : !wide
  %0 = plan.alloc 256
  %r = plan.view %0 at 0 : !narrow
  plan.launch @round(%w) into (%r) : (!wide) -> !narrow
  %1 = plan.alloc 256
  %use = plan.view %1 at 0 : !narrow
  plan.copy %r to %use : !narrow

  %read = plan.variable @read_unrounded
  %u = plan.view %read at 0 : !wide
  %2 = plan.alloc 512
  %other = plan.view %2 at 0 : !wide
  plan.copy %u to %other : !wide
}

// CHECK-LABEL: plan.entry @round_frozen
// CHECK: plan.variable @frozen
// CHECK: plan.variable @rounded.frozen
// CHECK: plan.launch @round
// CHECK: plan.variable @shared
// CHECK: plan.variable @rounded.shared
// CHECK: plan.launch @round
// CHECK-NOT: plan.launch
