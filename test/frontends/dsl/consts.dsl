## The first line,
## and the second.

# RUN: eve-compile %s --emit import | tr ']' '\n' | FileCheck %s
import "Inputs/small.dsl" with n_embd += 2

# CHECK: "n_embd", "6"
# CHECK: "precedence", "-3"
const precedence = 1 + 2 * -2 ** 2 // 4 - 8 / 2 / 2
# CHECK: "right_to_left", "512"
const right_to_left = 2 ** 3 ** 2
# CHECK: "rounded", "(-4, 1, 3, -2)"
const rounded = (-7 // 2, -7 % 2, floor(3.9), int(-2.9))
# CHECK: "numerals", "(50304, 2e+09, 0.5, 0.001)"
const numerals = [50_304, 2e9, .5, 1E-3]
# CHECK: "logic", "true"
const logic = not 1 > 2 and (true or undefined) and "a" != "b" and (1, none) == (1.0, none)
# CHECK: "squares", "(0, 1, 4, 7)"
const squares = [i * i for i in 0..3] ++ [7]
# CHECK: "text", "layers.{1..3} {on (head, dim)}"
const text = "layers.{1..size(pos)} \{on {(head, dim)}\}"
# CHECK: "chosen", "b"
const chosen = if size(head) > 2 { "a" }
  else if len(squares) == 4 { "b" }
  else { "c" }
# CHECK: "continued", "6"
const continued = 1 +
  2
  + 3

fn fibonacci(n) {
  a, b = 0, 1
  for i in n { a, b = b, a + b }
  return a
}
fn first_above(limit, values = squares) {
  for value in values {
    if value > limit { return value }
  }
}
# CHECK: "called", "(55, 4, none)"
const called = (fibonacci(10), first_above(1), first_above(values = [1], limit = 5))

# A user's name shadows a built-in, but a call looks past what cannot be called.
fn exp(a) = a + 1
const sqrt = 9
# CHECK: "shadowed", "(2, 3)"
const shadowed = (exp(1), sqrt(sqrt))

# CHECK: eve.description = "The first line, and the second.", eve.name = "Small"
# CHECK-SAME: eve.vocab_size = 5
# CHECK: eve.shard [head=2
# CHECK-NEXT: over tp
# CHECK: eve.shard [expert=3
# CHECK-NEXT: over ep
shard head over tp
shard expert over ep
