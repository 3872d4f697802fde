# RUN: python3 %S/interpret.py %s init,merge | FileCheck %s
# RUN: eve-compile %s --emit import | FileCheck %s --check-prefix=NAMES
import "Inputs/small.dsl"

module Plus(base, amount) {
  param extra: [] = amount
  forward(x) = base(x) + extra
  merge { base.bias += extra }
}

module Times(base, factor) {
  param gain: [] = factor
  forward(x) = base(x) * gain
}

module Shift {
  param bias: [] = 1
  forward(x) = x + bias
}

model Wrapped {
  body = Small()
  once = Shift()
  twice = Shift()
  experts = Shift() for expert
  tied = Shift()
  alias = tied.bias
  square = Linear(dim -> dim, std = 0)
}

wrap "once", "experts.*", "tied" with Plus(10)
wrap "twice" with Times(2) as doubled
wrap "twice" with Plus(10)
wrap "square" with LoRA(rank = 1)

# NAMES-DAG: tensors = {{..}}"once.extra"]]
# NAMES-DAG: tensors = {{..}}"experts.0.extra"], ["experts.1.extra"], ["experts.2.extra"]]
# NAMES-DAG: tensors = {{..}}"doubled.gain"]]

# A wrapper is merged unless it changes a tied weight, or one that cannot be merged lies within it.
# CHECK-LABEL: merge
# CHECK-NEXT: once.bias = [11]
# CHECK-NEXT: experts.bias = [11, 11, 11]
# CHECK-NEXT: square.weight = [0, 0, 0, 0]
# CHECK-NOT: bias

train Wrapped {
  loss = cross_entropy(Wrapped.body(tokens), targets, vocab)
  # RUN: python3 %S/interpret.py %s init,micro_step --set input.share=1.0 \
  # RUN:   | FileCheck %s --check-prefix=CALLS
  # CALLS: output.metric.once = [11]
  metric once += Wrapped.once.forward(0)
  # CALLS: output.metric.twice = [12]
  metric twice += Wrapped.twice(0)
  # CALLS: output.metric.chosen = [11]
  metric chosen += Wrapped.experts[1](0)
}
