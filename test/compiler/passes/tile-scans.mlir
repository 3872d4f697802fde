// RUN: eve-opt %s -split-input-file -eve-tile-scans | FileCheck %s

// Keys repeat along the values, so the body takes that axis and sums the keys' gradient itself.

!state = !eve.tensor<f32[head=2, key=16, value=8]>
!keys = !eve.tensor<f32[head=2, key=16, pos=5]>
!row = !eve.tensor<f32[key=16]>
eve.variable input @state : f32[head=2, key=16, value=8]
eve.variable input @keys : f32[pos=5, head=2, key=16]
eve.variable output @sums : f32[pos=5, head=2, key=16]
// CHECK-LABEL: @shared
eve.entry @shared {
  %state = eve.load @state : !state
  %keys = eve.load @keys : !keys
  // CHECK: %[[SCAN:.*]]:2 = eve.scan pos=5 every 8 (%state) with (%keys)
  // CHECK-NEXT: ^bb0(%{{.*}}: !eve.tensor<f32[key=16, value=8]>, %{{.*}}: !eve.tensor<f32[key=16]>)
  // CHECK: %[[SUM:.*]] = eve.reduce sum %{{.*}} over [value=8]
  // CHECK-NEXT: eve.yield %{{.*}}, %[[SUM]]
  // CHECK-NEXT: }
  // CHECK-NEXT: eve.store %[[SCAN]]#1 to @sums
  %last, %all = eve.scan pos=5 every 8 (%state) with (%keys)
      : (!state, !keys) -> (!state, !eve.tensor<f32[head=2, key=16, pos=5, value=8]>) {
  ^bb0(%s: !row, %k: !row):
    %next = eve.map mul %s, %k : (!row, !row) -> !row
    eve.yield %next, %next : !row, !row
  }
  %sums = eve.reduce sum %all over [value=8]
      : (!eve.tensor<f32[head=2, key=16, pos=5, value=8]>) -> !keys
  eve.store %sums to @sums : !keys
}

// -----

// A single number gets a part of the longest axis, for vectors to run along.

!state = !eve.tensor<f32[batch=2, embd=300]>
!terms = !eve.tensor<f32[batch=2, embd=300, pos=5]>
!one = !eve.tensor<f32>
eve.variable input @state : f32[batch=2, embd=300]
eve.variable state @terms : f32[batch=2, pos=5, embd=300]
// CHECK-LABEL: @small
eve.entry @small {
  %state = eve.load @state : !state
  %terms = eve.load @terms : !terms
  // CHECK-COUNT-2: eve.regroup %{{.*}} [embd=300] -> ["%tile"=3, "%lane"=100]
  // CHECK: ^bb0(%{{.*}}: !eve.tensor<f32["%lane"=100]>, %{{.*}}: !eve.tensor<f32["%lane"=100]>)
  // CHECK: eve.regroup %{{.*}}#1 ["%tile"=3, "%lane"=100] -> [embd=300]
  // CHECK-NEXT: eve.store
  %last, %sums = eve.scan pos=5 every 8 (%state) with (%terms) : (!state, !terms) -> (!state, !terms) {
  ^bb0(%s: !one, %x: !one):
    %next = eve.map add %s, %x : (!one, !one) -> !one
    eve.yield %next, %next : !one, !one
  }
  eve.store %sums to @terms : !terms
}

// -----

// Weights that all rows share are no reason to give up a task for each row.

!state = !eve.tensor<f32[batch=32, embd=16]>
!row = !eve.tensor<f32[embd=16]>
eve.variable state @state : f32[batch=32, embd=16]
eve.variable input @gain : f32[embd=16]
// CHECK-LABEL: @untouched
eve.entry @untouched {
  %state = eve.load @state : !state
  %gain = eve.load @gain : !row
  // CHECK: ^bb0(%{{.*}}: !eve.tensor<f32[embd=16]>, %{{.*}}: !eve.tensor<f32[embd=16]>)
  %last = eve.scan pos=5 every 8 (%state) with (%gain) : (!state, !row) -> !state {
  ^bb0(%s: !row, %g: !row):
    %next = eve.map mul %s, %g : (!row, !row) -> !row
    eve.yield %next : !row
  }
  eve.store %last to @state : !state
}
