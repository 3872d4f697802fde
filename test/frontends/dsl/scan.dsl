# `counted` is [[0, 1], [2, 3], [4, 5]] on [pos, dim].
# RUN: python3 %S/interpret.py %s init | FileCheck %s
import "Inputs/values.dsl"

fn running(x, start) = scan pos with total: [dim] = start { total += x; yield total }

fn pairs() = scan pos with a: [] = 1, b: [] = 2 {
  before = a
  a, b = b, a + b
  yield before, b
}

module Values {
  # CHECK: @t.sums = [0, 1, 2, 4, 6, 9]
  buffer sums: [pos, dim] = running(counted, 0)
  # CHECK: @t.started = [0, 11, 2, 14, 6, 19]
  buffer started: [pos, dim] = running(counted, 10 * iota(dim))
  # A tensor without the axis is the same in each step.
  # CHECK: @t.repeated = [0, 1, 0, 2, 0, 3]
  buffer repeated: [pos, dim] = running(iota(dim), 0)
  # CHECK: @t.fibonacci = [1, 2, 3, 3, 5, 8]
  buffer fibonacci: [head, pos] = stack(head, pairs())

  # The matrices are [[0, 0], [0, 1]], [[4, 6], [6, 9.5]] and [[18, 23], [23, 29.75]].
  # CHECK: @t.matrix = [0, 1, 10, 15.5000, 41, 52.7500]
  buffer matrix: [pos, dim] = scan pos with state: [dim, dim'] = 0 {
    state = 0.5 * state + outer(counted, regroup(counted, dim -> dim'))
    yield sum(state, dim')
  }
  # CHECK: @t.restarted = [1, 6, 9]
  buffer restarted: [pos] = scan pos with total: [] = 0 {
    total = where(iota(pos) == 2, 0, total) + sum(counted, dim)
    yield total
  }
  # CHECK: @t.delayed = [7, 7, 0, 1, 2, 3]
  buffer delayed: [pos, dim] = scan pos with last: [dim] = 7 {
    earlier = last
    last = counted
    if size(dim) == 2 { yield earlier } else { yield last }
  }
  forward() {}
}

train Holder(Values()) { loss = Holder(tokens) }
