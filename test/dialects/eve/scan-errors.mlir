// RUN: eve-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{needs a state}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 () with (%all) : (!all) -> !all {
^bb0(%x: !one):
  eve.yield %x : !one
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{a step needs one tensor argument for each operand}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%row) with (%all) : (!row, !all) -> !row {
^bb0(%s: !one):
  eve.yield %s : !one
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{a step must first yield one value of each state's type}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%row) with () : (!row) -> !row {
^bb0(%s: !one):
  eve.yield
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{a step cannot hold 'eve.largest'}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%row) with () : (!row) -> !row {
^bb0(%s: !row):
  eve.largest %s i=2 -> slot=1 : (!row) -> !eve.tensor<i32[slot=1]>
  eve.yield %s : !row
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{a step sees one position of [pos=3]}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%row) with (%all) : (!row, !all) -> !row {
^bb0(%s: !row, %x: !all):
  eve.yield %s : !row
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{argument 1 must have the type '!eve.tensor<f32[i=2]>'}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%row) with (%all) : (!row, !all) -> !row {
^bb0(%s: !row, %x: !one):
  eve.yield %s : !row
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{a state cannot have [pos=3]}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan pos=3 every 2 (%all) with () : (!all) -> !row {
^bb0(%s: !row):
  eve.yield %s : !row
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{'replay' must yield the saved states alone, and use no gradient}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan_grad pos=3 every 2 (%row) from (%row) with () : (!row, !row) -> !row {
^bb0(%g: !row, %s: !row):
  eve.yield %g : !row
} replay {
^bb0(%g: !row, %s: !row):
  eve.yield %g : !row
}

// -----

!one = !eve.tensor<f32>
!row = !eve.tensor<f32[i=2]>
!all = !eve.tensor<f32[i=2, pos=3]>
%row, %all = "test.source"() : () -> (!row, !all)
// expected-error @+2 {{saved states, and nothing else, must have [%saved=2]}}
// expected-error @+1 {{failed to infer returned types}}
eve.scan_grad pos=3 every 2 (%row) from (%row) with () : (!row, !row) -> !row {
^bb0(%g: !row, %s: !row):
  eve.yield %g : !row
} replay {
^bb0(%g: !row, %s: !row):
  eve.yield %s : !row
}
