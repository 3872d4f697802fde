// RUN: eve-opt %s -eve-overlap-collectives | FileCheck %s
// RUN: eve-opt %s -eve-overlap-collectives -eve-plan-memory=alignment=16 | FileCheck %s --check-prefix=ARENA
// RUN: not eve-opt %s -eve-plan-memory -eve-overlap-collectives 2>&1 | FileCheck %s --check-prefix=LATE

// LATE: is scheduled already: overlap once, before -eve-plan-memory

!v = !plan.view<f32[n=4]>
plan.kernel @next : (!v) -> !v {
^bb0(%x: !eve.tensor<f32[n=4]>):
  %y = eve.map exp %x : (!eve.tensor<f32[n=4]>) -> !eve.tensor<f32[n=4]>
}

// The sum of an input's gradient travels while the weight's gradient is computed.
// CHECK-LABEL: plan.entry @backward
// CHECK: plan.launch @next(%[[DY:.*]]) into (%[[PART:.*]]) :
// CHECK-COUNT-2: plan.alloc
// CHECK-NEXT: %[[DX:.*]] = plan.view
// CHECK-NEXT: %[[TICKET:.*]] = plan.collective all_reduce (%[[PART]]) into (%[[DX]]) over tp
// CHECK-NEXT: plan.launch @next(%[[DY]])
// CHECK-NEXT: plan.wait %[[TICKET]]
// CHECK-NEXT: plan.launch @next(%[[DX]])
// Until the wait, none of the four can take another's place.
// ARENA: plan.entry @backward attributes {arena = 64 : i64}
plan.entry @backward {
  %dy.buffer = plan.alloc 16
  %dy = plan.view %dy.buffer at 0 : !v
  %part.buffer = plan.alloc 16
  %part = plan.view %part.buffer at 0 : !v
  plan.launch @next(%dy) into (%part) : (!v) -> !v
  %dw.buffer = plan.alloc 16
  %dw = plan.view %dw.buffer at 0 : !v
  plan.launch @next(%dy) into (%dw) : (!v) -> !v
  %dx.buffer = plan.alloc 16
  %dx = plan.view %dx.buffer at 0 : !v
  plan.collective all_reduce (%part) into (%dx) over tp : (!v) -> !v
  plan.launch @next(%dx) into (%dx) : (!v) -> !v
}

// The same if the weight's gradient comes first, with its own sum.
// CHECK-LABEL: plan.entry @weight_first
// CHECK: plan.launch @next(%[[DY:.*]]) into (%[[DX:.*]]) :
// CHECK-NEXT: %[[TICKET:.*]] = plan.collective all_reduce (%[[DX]]) into (%[[DX]]) over tp
// CHECK-NEXT: plan.launch @next(%[[DY]]) into (%[[DW:.*]]) :
// CHECK-NEXT: plan.collective all_reduce (%[[DW]]) into (%[[DW]]) over dp
// CHECK-NEXT: plan.wait %[[TICKET]]
// CHECK-NEXT: plan.launch @next(%[[DX]])
plan.entry @weight_first {
  %dy.buffer = plan.alloc 16
  %dy = plan.view %dy.buffer at 0 : !v
  %dw.buffer = plan.alloc 16
  %dw = plan.view %dw.buffer at 0 : !v
  plan.launch @next(%dy) into (%dw) : (!v) -> !v
  plan.collective all_reduce (%dw) into (%dw) over dp : (!v) -> !v
  %dx.buffer = plan.alloc 16
  %dx = plan.view %dx.buffer at 0 : !v
  plan.launch @next(%dy) into (%dx) : (!v) -> !v
  plan.collective all_reduce (%dx) into (%dx) over tp : (!v) -> !v
  plan.launch @next(%dx) into (%dx) : (!v) -> !v
}

// CHECK-LABEL: plan.entry @nothing_between
// CHECK: plan.launch
// CHECK-NEXT: {{^ *}}plan.collective
// CHECK-NEXT: plan.launch
plan.entry @nothing_between {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  plan.launch @next(%a) into (%a) : (!v) -> !v
  plan.collective all_reduce (%a) into (%a) over tp : (!v) -> !v
  plan.launch @next(%a) into (%a) : (!v) -> !v
}

// Neighbours become a bucket, unless they differ in group or one needs the other.
// CHECK-LABEL: plan.entry @buckets
// CHECK: plan.collective all_reduce (%{{[0-9]+}}, %{{[0-9]+}}) into {{.*}} over tp
// CHECK-NEXT: plan.collective all_reduce (%{{[0-9]+}}) into {{.*}} over tp
// CHECK-NEXT: plan.collective all_reduce (%{{[0-9]+}}) into {{.*}} over dp
plan.entry @buckets {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %c.buffer = plan.alloc 16
  %c = plan.view %c.buffer at 0 : !v
  plan.collective all_reduce (%a) into (%a) over tp : (!v) -> !v
  plan.collective all_reduce (%b) into (%b) over tp : (!v) -> !v
  plan.collective all_reduce (%a) into (%a) over tp : (!v) -> !v
  plan.collective all_reduce (%c) into (%c) over dp : (!v) -> !v
}

// Reading an input is no reason to wait, but overwriting it is. So is the entry's end.
// CHECK-LABEL: plan.entry @waits
// CHECK: %[[FIRST:.*]] = plan.collective
// CHECK-NEXT: plan.launch
// CHECK-NEXT: %[[SECOND:.*]] = plan.collective
// CHECK-NEXT: plan.wait %[[FIRST]]
// CHECK-NEXT: plan.launch
// CHECK-NEXT: plan.wait %[[SECOND]]
// CHECK-NEXT: }
plan.entry @waits {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %c.buffer = plan.alloc 16
  %c = plan.view %c.buffer at 0 : !v
  plan.collective all_reduce (%a) into (%b) over tp : (!v) -> !v
  plan.launch @next(%a) into (%c) : (!v) -> !v
  plan.collective all_reduce (%c) into (%c) over tp : (!v) -> !v
  plan.launch @next(%a) into (%a) : (!v) -> !v
}
