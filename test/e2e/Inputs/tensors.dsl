## A few tensors of odd shapes, for the tests of what loads into them.
import nn

axis batch = 1, pos = 4, vocab = 5, embd = 3, wide = 4, two = 2

model Tensors {
  param table: [vocab, embd] = normal()
  head = table
  buffer turned, second: [embd, wide] = 0
  buffer first: [two, embd] = 0
  buffer small: [embd] = 0
  forward(tokens: int[batch, pos]) = dot(table[vocab = tokens], head, embd)
}

train Tensors { loss = cross_entropy(Tensors(tokens), targets, vocab) }

ignore "mask"
load "**" from "old.**"
load "first" from "renamed"
load ("turned", "second") from "stacked"
