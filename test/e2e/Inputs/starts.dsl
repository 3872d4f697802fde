## One tensor for each kind of `init` rule.
import nn

axis batch = 1, pos = 4, vocab = 7, embd = 3, row = 24, column = 10, long = 53, expert = 2
option shrink = 0.5

module Part { param weight: [row, column] = normal() }

module Scaled(base) {
  param gain: [vocab] = sum(base.weight, embd)
  forward(x) = base(x) * gain
}

model Starts {
  embed = Embedding(vocab -> embd)
  head = Linear(embd -> vocab)
  param kept, redrawn, shrunk, matrix: [row, column] = normal()
  param vector: [long] = normal()
  parts = Part() for expert
  forward(tokens: int[batch, pos]) = head(embed(tokens))
}

train Starts { loss = cross_entropy(Starts(tokens), targets, vocab) }
freeze "**" except ("embed", "head")
wrap "head" with Scaled

init "embed" = overlay(fresh, loaded)
init "kept" = overlay(fresh, loaded, along = row)
init "head.weight" = 2 * loaded
init ("redrawn", "shrunk") = fresh
init "shrunk" = shrink * loaded + fresh
init ("matrix", "vector", "parts") = shuffle(loaded)

shard row, long, vocab over tp
shard expert over ep
