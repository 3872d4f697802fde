// RUN: eve-opt %s -eve-cuda-offload="optimizer parameters" | eve-opt | FileCheck %s
// RUN: eve-opt %s -eve-cuda-offload=optimizer | FileCheck %s --check-prefix=OPTIMIZER
// RUN: not eve-opt %s -eve-plan-memory -eve-cuda-offload 2>&1 | FileCheck %s --check-prefix=LATE

// LATE: is scheduled already: offload right after -eve-lower-to-plan

// OPTIMIZER-NOT: parameter{{.*}}on_host
// OPTIMIZER: state @moment {{.*}}on_host

// CHECK: parameter @weight {{.*}}on_host
eve.variable parameter @weight : f32[block=2, lane=64] {share_of = #eve.axes<[n=128]>}
// CHECK-NEXT: state @moment {{.*}}on_host
eve.variable state @moment : f32[block=2, lane=64] {share_of = #eve.axes<[n=128]>}
// CHECK-NEXT: state @factor {{.*}}on_host
eve.variable state @factor : f32[lane=64]
// A scalar stays on the card, and so does state that micro-steps use.
// CHECK-NOT: on_host
eve.variable state @count : f32[]
eve.variable state @average : f32[lane=64]

!share = !plan.view<f32[block=2, lane=64]>
!lanes = !plan.view<f32[lane=64]>
!whole = !plan.view<f32[n=128]>
!wide = !eve.tensor<f32[block=2, lane=64]>
!narrow = !eve.tensor<f32[lane=64]>
plan.kernel @scale : (!share, !lanes) -> !share {
^bb0(%x: !wide, %y: !narrow):
  %z = eve.fusion rows [block=2] %x, %y : (!wide, !narrow) -> !wide {
  ^bb0(%a: !wide, %b: !narrow):
    %c = eve.map mul %a, %b : (!wide, !narrow) -> !wide
    eve.yield %c : !wide
  }
}

// CHECK-LABEL: plan.entry @micro_step
plan.entry @micro_step {
  %average = plan.variable @average
  %weight = plan.variable @weight
  %0 = plan.alloc 512
  %mine = plan.view %weight at 0 : !share
  %all = plan.view %0 at 0 : !whole
  // The device copies the share to its place in the output, in the collective's own stream.
  // CHECK-NOT: plan.copy
  plan.collective all_gather (%mine) into (%all) over dp {in_shares} : (!share) -> !whole
}

// CHECK-LABEL: plan.entry @update
plan.entry @update {
  %count = plan.variable @count
  %average = plan.variable @average
  %moment = plan.variable @moment
  %factor = plan.variable @factor
  // CHECK: %[[MOMENT:.*]] = plan.view %moment
  %m = plan.view %moment at 0 : !share
  %f = plan.view %factor at 0 : !lanes

  // The moment is swept once, where it lies. Each row reads the factor, so that is copied first.
  // CHECK: %[[BUFFER:.*]] = plan.alloc 256
  // CHECK-NEXT: %[[CARD:.*]] = plan.view %[[BUFFER]]
  // CHECK: plan.copy %{{.*}} to %[[CARD]] :
  // CHECK-NEXT: %[[FACTOR:.*]] = plan.view %[[BUFFER]]
  // CHECK-NEXT: plan.launch @scale(%[[MOMENT]], %[[FACTOR]]) into (%[[MOMENT]])
  plan.launch @scale(%m, %f) into (%m) : (!share, !lanes) -> !share

  // What is written goes back, and of a share only as much as this rank has.
  // CHECK-NEXT: %[[BUFFER:.*]] = plan.alloc 512
  // CHECK-NEXT: %[[CARD:.*]] = plan.view %[[BUFFER]]
  // CHECK-NEXT: plan.variable @moment
  // CHECK-NEXT: %[[HOST:.*]] = plan.view
  // CHECK-NEXT: plan.copy %[[HOST]] to %[[CARD]] share {{.*}}dp
  // CHECK-NEXT: %[[SUM:.*]] = plan.view %[[BUFFER]]
  // CHECK-NEXT: plan.collective all_reduce (%[[SUM]]) into (%[[SUM]])
  // CHECK-NEXT: plan.copy %[[CARD]] to %[[HOST]] share {{.*}}dp
  plan.collective all_reduce (%m) into (%m) over tp : (!share) -> !share
}
