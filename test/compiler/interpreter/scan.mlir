// RUN: eve-opt %s -eve-interpret -o /dev/null | FileCheck %s
// RUN: eve-opt %s | eve-opt -eve-interpret -o /dev/null | FileCheck %s

// Each row multiplies its state by one factor after another.

!one = !eve.tensor<f32>
!rows = !eve.tensor<f32[row=2]>
!factors = !eve.tensor<f32[pos=3]>
!all = !eve.tensor<f32[pos=3, row=2]>
!saved = !eve.tensor<f32["%saved"=2, row=2]>

eve.variable input @start : f32[row=2] {eve.values = [1, 10]}
eve.variable input @factors : f32[pos=3] {eve.values = [2, 3, 5]}
// CHECK: @last = [30, 300]
eve.variable output @last : f32[row=2]
// CHECK: @products = [2, 6, 30, 20, 60, 300]
eve.variable output @products : f32[row=2, pos=3]
// CHECK: @saved = [1, 6, 10, 60]
eve.variable output @saved : f32[row=2, "%saved"=2]
// The slopes of the last product are the products of all else.
// CHECK: @start_slopes = [30, 30]
eve.variable output @start_slopes : f32[row=2]
// CHECK: @factor_slopes = [15, 10, 6, 150, 100, 60]
eve.variable output @factor_slopes : f32[row=2, pos=3]

eve.entry @main {
  %start = eve.load @start : !rows
  %factors = eve.load @factors : !factors
  %last, %products, %saved = eve.scan pos=3 every 2 saves (%start) with (%factors)
      : (!rows, !factors) -> (!rows, !all, !saved) {
  ^bb0(%state: !one, %factor: !one):
    %next = eve.map mul %state, %factor : (!one, !one) -> !one
    eve.yield %next, %next : !one, !one
  }
  %unit = eve.constant 1.0 : f32
  %start_slopes, %factor_slopes = eve.scan_grad pos=3 every 2 (%unit) from (%saved) with (%factors)
      : (!one, !saved, !factors) -> (!rows, !all) {
  ^bb0(%gradient: !one, %state: !one, %factor: !one):
    %of_state = eve.map mul %gradient, %factor : (!one, !one) -> !one
    %of_factor = eve.map mul %gradient, %state : (!one, !one) -> !one
    eve.yield %of_state, %of_factor : !one, !one
  } replay {
  ^bb0(%gradient: !one, %state: !one, %factor: !one):
    %next = eve.map mul %state, %factor : (!one, !one) -> !one
    eve.yield %next : !one
  }
  eve.store %last to @last : !rows
  eve.store %products to @products : !all
  eve.store %saved to @saved : !saved
  eve.store %start_slopes to @start_slopes : !rows
  eve.store %factor_slopes to @factor_slopes : !all
}
