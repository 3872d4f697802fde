## Frozen tensors of each kind: as the starting weights have them, under another name, and changed.
import nn, optim

const changes = true
axis batch = 2, pos = 8, vocab = 256, embd = 12, ffn = 70

model HalfFrozen {
  embed = Embedding(vocab -> embd, std = 1)
  norm = RMSNorm(embd)
  up = Linear(embd -> ffn, std = 0.3)
  down = Linear(ffn -> embd, std = 0.3)
  head = Linear(embd -> vocab, std = 0.3)
  forward(tokens: int[batch, pos]) = head(down(silu(up(norm(embed(tokens))))))
}

train HalfFrozen {
  loss = cross_entropy(HalfFrozen(tokens), targets, vocab)
  optimizer = AdamW()
  lr = 0.01, max_steps = 6
}

freeze "embed", "up", "head"
load "up.weight" from "wide.weight"
if changes { init "embed" = 0.5 * loaded + fresh }

shard ffn over tp
