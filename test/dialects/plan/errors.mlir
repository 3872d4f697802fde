// RUN: eve-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{a view needs a positive stride for each of [pos=8, embd=4]}}
!view = !plan.view<f32[pos=8, embd=4] by [4]>

// -----

plan.entry @step {
  %buffer = plan.alloc 128
  // expected-error @+1 {{ends at byte 132 of a buffer that has 128}}
  %x = plan.view %buffer at 4 : !plan.view<f32[pos=8, embd=4]>
}

// -----

eve.variable parameter @w : f32[embd=4]
plan.entry @step {
  %w = plan.variable @w
  // expected-error @+1 {{ends at byte 28 of a buffer that has 16}}
  %x = plan.view %w at 0 : !plan.view<f32[embd=4] by [2]>
}

// -----

plan.entry @step {
  // expected-error @+1 {{names no variable: @w}}
  %w = plan.variable @w
}

// -----

plan.entry @step attributes {arena = 128} {
  // expected-error @+1 {{ends beyond the arena's 128 bytes}}
  %buffer = plan.alloc 128 at 64
}

// -----

plan.entry @step attributes {arena = 128} {
  // expected-error @+1 {{needs an offset if, and only if, its entry has an arena}}
  %buffer = plan.alloc 128
}

// -----

plan.entry @step {
  // expected-error @+1 {{names no kernel: @missing}}
  plan.launch @missing() into () : () -> ()
}

// -----

plan.kernel @count : () -> !plan.view<i32[pos=8]> {
  %0 = eve.iota pos=8 : () -> !eve.tensor<i32[pos=8]>
}
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !plan.view<i32[pos=8] by [2]>
  // expected-error @+1 {{does not match the signature}}
  plan.launch @count() into (%x) : () -> !plan.view<i32[pos=8] by [2]>
}

// -----

plan.entry @step {
  %one = plan.constant 1.0 : f32
  %x = plan.view %one at 0 : !plan.view<f32>
  // expected-error @+1 {{writes to a constant}}
  plan.launch @any() into (%x) : () -> !plan.view<f32>
}

// -----

// expected-error @+1 {{needs a view of each operand and result in its signature}}
plan.kernel @count : () -> !plan.view<i32[pos=4]> {
  %0 = eve.iota pos=8 : () -> !eve.tensor<i32[pos=8]>
}

// -----

// expected-error @+1 {{must hold one op, whose operands are the block's arguments}}
plan.kernel @count : () -> !plan.view<i32[pos=8]> {
  %0 = eve.iota pos=8 : () -> !eve.tensor<i32[pos=8]>
  %1 = eve.iota pos=8 : () -> !eve.tensor<i32[pos=8]>
}

// -----

eve.entry @step {
  // expected-error @+1 {{needs a view of each result as its layout}}
  %0 = eve.iota pos=8 {plan.layout = [!plan.view<f32[pos=8]>]} : () -> !eve.tensor<i32[pos=8]>
}

// -----

!v = !plan.view<f32[n=4] by [2]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{needs dense views}}
  plan.collective all_reduce (%x) into (%x) over dp : (!v) -> !v
}

// -----

!v = !plan.view<f32[n=4]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{needs some inputs, and an output for each}}
  plan.collective all_reduce (%x) into () over dp : (!v) -> ()
}

// -----

!v = !plan.view<bf16[n=4]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{cannot make}}
  plan.collective all_reduce (%x) into (%x) over dp : (!v) -> !v
}

// -----

!v = !plan.view<f32[n=4]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{has ends, and may return, if and only if it is an all_to_all}}
  plan.collective all_to_all (%x) into (%x) over ep : (!v) -> !v
}

// -----

!v = !plan.view<f32[n=4]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{needs i32 ends}}
  plan.collective all_to_all (%x) into (%x) over ep by %x : !v : (!v) -> !v
}

// -----

!v = !plan.view<i32[n=4]>
plan.entry @step {
  %buffer = plan.alloc 64
  %x = plan.view %buffer at 0 : !v
  // expected-error @+1 {{copies shares only of f32}}
  plan.copy %x to %x share dp : !v
}
