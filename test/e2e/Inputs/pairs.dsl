## Predicts a token from the one before it. It compiles in a moment.
import nn, optim

const width = 8 from "hidden_size", batch_size = 2, top_k = 1, biased = false, name = "plain"
option adam_beta1 = 0.9, adam_beta2 = 0.999, adam_eps = 1e-8
axis batch = batch_size, pos = 4, vocab = 256, embd = width

model Pairs {
  embed = Embedding(vocab -> embd, std = 1)
  head = Linear(embd -> vocab, biased)
  forward(tokens: int[batch, pos]) = head(embed(tokens))
}

train Pairs {
  loss = cross_entropy(Pairs(tokens), targets, vocab)
  optimizer = AdamW(betas = (adam_beta1, adam_beta2), eps = adam_eps)
  max_steps = 4, grad_accum = 3
}

flag "--size wide" with "--width 12", "--biased"
flag "--folder *" = "--out */run" with "--keep 1"
flag "--pin_memory *"
