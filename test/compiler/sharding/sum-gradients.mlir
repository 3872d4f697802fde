// RUN: eve-opt %s -eve-sum-gradients=bucket-bytes=32 | FileCheck %s

!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.tp = 2} {
plan.kernel @next : (!v) -> !v {
^bb0(%x: !eve.tensor<f32[n=4]>):
  %y = eve.map exp %x : (!eve.tensor<f32[n=4]>) -> !eve.tensor<f32[n=4]>
}
eve.variable gradient @tied : f32[n=4]
eve.variable gradient @a : f32[n=4]
eve.variable gradient @b : f32[n=4]
eve.variable gradient @split : f32[n=4] {splits = [#eve.split<whole=8 as n=4 over tp>]}
eve.variable gradient @sliced : f32[n=4]
eve.variable gradient @shared : f32[n=4] {share_of = #eve.axes<[m=4]>}
eve.variable state @s : f32[n=4]

// CHECK-LABEL: plan.entry @micro_step
plan.entry @micro_step {
  %tied.buffer = plan.variable @tied
  %tied = plan.view %tied.buffer at 0 : !v
  %a.buffer = plan.variable @a
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.variable @b
  %b = plan.view %b.buffer at 0 : !v
  %split.buffer = plan.variable @split
  %split = plan.view %split.buffer at 0 : !v
  %sliced.buffer = plan.variable @sliced
  %sliced = plan.view %sliced.buffer at 0 : !v
  %shared.buffer = plan.variable @shared
  %shared = plan.view %shared.buffer at 0 : !v
  %s.buffer = plan.variable @s
  %s = plan.view %s.buffer at 0 : !v

  // Two gradients fill a bucket.
  // CHECK-COUNT-3: plan.launch
  // CHECK-NEXT: %[[A:.*]] = plan.view %a at 0
  // CHECK-NEXT: %[[B:.*]] = plan.view %b at 0
  // CHECK-NEXT: plan.collective all_reduce (%[[A]], %[[B]]) into (%[[A]], %[[B]]) over "dp|tp" {only_when_last}
  plan.launch @next(%s) into (%tied) : (!v) -> !v
  plan.launch @next(%s) into (%a) : (!v) -> !v
  plan.launch @next(%s) into (%b) : (!v) -> !v

  // The ranks of tp have different parts of this one.
  // CHECK-NEXT: plan.launch
  // CHECK-NEXT: plan.view %split at 0
  // CHECK-NEXT: plan.collective all_reduce {{.*}} over dp {only_when_last}
  plan.launch @next(%s) into (%split) : (!v) -> !v

  // The update reads only a share of this one.
  // CHECK-NEXT: plan.launch
  // CHECK-NEXT: %[[ALL:.*]] = plan.view %sliced at 0 :
  // CHECK-NEXT: %[[MINE:.*]] = plan.view %sliced at 0 share "dp|tp" :
  // CHECK-NEXT: plan.collective reduce_scatter (%[[ALL]]) into (%[[MINE]]) over "dp|tp" {in_shares, only_when_last}
  plan.launch @next(%s) into (%sliced) : (!v) -> !v

  // A tied weight waits for its last term. State and shares are not summed.
  // CHECK-NEXT: plan.launch
  // CHECK-NEXT: plan.view %tied at 0
  // CHECK-NEXT: plan.collective all_reduce
  // CHECK-NOT: plan.collective
  plan.launch @next(%tied) into (%tied) : (!v) -> !v
  plan.launch @next(%s) into (%shared) : (!v) -> !v
  plan.launch @next(%s) into (%s) : (!v) -> !v
}

plan.entry @update {
  %a.buffer = plan.variable @a
  %a = plan.view %a.buffer at 0 : !v
  %sliced = plan.variable @sliced
  %mine = plan.view %sliced at 0 share "dp|tp" : !v
  plan.launch @next(%mine) into (%a) : (!v) -> !v
  plan.launch @next(%a) into (%a) : (!v) -> !v
}
}
