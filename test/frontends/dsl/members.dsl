# Members' names are the names in weights files.
# RUN: eve-compile %s --emit import | grep 'tensors =' | sed 's/gradient = [^ ]* //; s/\[\[/[ [/' \
# RUN:   | FileCheck %s
import "Inputs/small.dsl"

module Residual(inner) {
  forward(x) = x + inner(x)
}

module Shifted(shared) {
  param offset: [embd] = normal()
  norm = shared
  forward(x) = norm(x) + offset
}

model Named {
  # A tied weight is saved under the name that declared it, wherever the tie stands.
  head = Linear(embd -> vocab)
  # CHECK: parameter @model.embed.weight : f32[vocab=5, embd=4] {shape = array<i64: 5, 4>, tensors = [ ["model.embed.weight", "head.weight"]]}
  model.embed = Embedding(vocab -> embd)
  head.weight = model.embed.weight

  # `head` is still the axis where an axis is needed.
  # CHECK-NEXT: parameter @fns.0.1.weight : f32[head=2, dim=2, embd=4] {shape = array<i64: 4, 4>
  fns.0.1 = Linear(embd -> (head, dim))
  # CHECK-NEXT: parameter @square.weight : f32[embd=4, "embd'"=4]
  square = Linear(embd -> embd, transposed = true)
  # CHECK-NEXT: parameter @self.mix : f32[embd=4] {shape = array<i64: 1, 1, 4>, tensors = [ ["mix"]]}
  param mix: [1, 1, embd] = 0.5
  # CHECK-NEXT: state @self.seen : f32 {shape = array<i64>, tensors = [ ["seen"]]}
  buffer seen: [] = 0
  # The program's own variables and entries take no name away.
  # CHECK-NEXT: parameter @self.output.weight {{.*}} ["output.weight"]
  output = RMSNorm(embd)

  # CHECK-NEXT: ["layers.0.weight"]
  # CHECK-NEXT: ["layers.1.inner.weight"]
  # CHECK-NEXT: ["layers.2.inner.weight"]
  layers = [RMSNorm(embd)] ++ [Residual(RMSNorm(embd)) for 2]

  # CHECK-NEXT: parameter @norm.weight : f32[embd=4] {{.*}} ["norm.weight", "experts.0.norm.weight", "experts.1.norm.weight", "experts.2.norm.weight"]]
  norm = RMSNorm(embd)
  # CHECK-NEXT: parameter @experts.offset : f32[expert=3, embd=4] {shape = array<i64: 4>, stack = #eve.axes<[expert=3]>, tensors = [ ["experts.0.offset"], ["experts.1.offset"], ["experts.2.offset"]]}
  experts = Shifted(norm) for expert
  # CHECK-NOT: tensors

  forward(tokens: int[batch, pos]) = head(square(layers[-1](model.embed(tokens))))
}

train Named { loss = cross_entropy(Named(tokens), targets, vocab) }
