// RUN: eve-opt %s -eve-interpret -o /dev/null | FileCheck %s
// RUN: eve-opt %s -canonicalize -eve-assign-layouts -eve-fuse -eve-interpret -o /dev/null | FileCheck %s

!rows = !eve.tensor<f32[embd=2, row=3]>
!embd = !eve.tensor<f32[embd=2]>
!one = !eve.tensor<f32[one=1]>
!count = !eve.tensor<i32>
!real = !eve.tensor<f32>

eve.variable input @n : i32 {eve.values = [2]}
eve.variable input @x : f32[row=3, embd=2] {eve.values = [1, 2, 3, 4, 5, 6]}
eve.variable input @single : f32[one=1] {eve.values = [7]}
eve.variable output @squares : f32[row=3, embd=2]
eve.variable output @sums : f32[embd=2]
eve.variable output @largest : f32
eve.variable output @nothing : f32

// CHECK: @squares = [1, 4, 9, 16, nan, nan]
// CHECK: @sums = [10, 20]
// CHECK: @largest = [4]
// CHECK: @nothing = [0]
eve.entry @bounds {
  %n = eve.load @n : !count
  %all = eve.load @x : !rows
  %x = eve.bound %all row=3 below %n : (!rows, !count) -> !rows
  %squares = eve.map mul %x, %all : (!rows, !rows) -> !rows
  eve.store %squares to @squares : !rows
  %sums = eve.reduce sum %squares over [row=3] : (!rows) -> !embd
  eve.store %sums to @sums : !embd
  %largest = eve.reduce max %x over [embd=2, row=3] : (!rows) -> !real
  eve.store %largest to @largest : !real

  %zero = eve.constant 0 : i32
  %single = eve.load @single : !one
  %empty = eve.bound %single one=1 below %zero : (!one, !count) -> !one
  %nothing = eve.reduce sum %empty over [one=1] : (!one) -> !real
  eve.store %nothing to @nothing : !real
}
