## All that a mesh can get wrong, in sizes that few numbers of ranks divide.
import nn, optim

const block_size = 7, batch_size = 2
option drop = 0.25
option shun = 0.0  ## Keeps tokens from the last three experts.
option fragile = false  ## Makes token 256 NaN.

axis batch = batch_size, pos = block_size, vocab = 257, embd = 6, ffn = 5, one = 1
axis kv = 3, group = 2, dim = 2, expert = 6, slot = 2

module Attention {
  q = Linear(embd -> (kv, group, dim), std = 0.5)
  k = Linear(embd -> (kv, dim), std = 0.5)
  v = Linear(embd -> (kv, dim), std = 0.5)
  out = Linear((kv, group, dim) -> embd, std = 0.5, bias = true)
  norm = RMSNorm((kv, group, dim))
  forward(x) = out(dropout(attention(norm(q(x)), k(x), v(x), pos, dim, causal = true), drop))
}

module MLP {
  up = Linear(embd -> ffn, std = 0.5, bias = true)
  down = Linear(ffn -> embd, std = 0.5, bias = true)
  forward(x) = down(silu(up(x)))
}

module MoE {
  router = Linear(embd -> expert, std = 1)
  experts = MLP() for expert
  forward(x) {
    p = softmax(precise(router(x)) - shun * float(iota(expert) >= 3), expert)
    gate, chosen = largest(p, expert -> slot)
    loss balance += 0.1 * size(expert) * sum(mean(p, (batch, pos)) ** 2, expert)
    return sum(gate * experts[chosen](x), slot)
  }
}

model Meshed {
  embed = Embedding(vocab -> embd, std = 0.5)
  attn = Attention()
  mlp = MLP()
  norm = RMSNorm(embd)
  moe = MoE()
  head = Linear(embd -> vocab)
  head.weight = embed.weight
  param gain: [one] = 1
  buffer latest: [] = 0
  forward(tokens: int[batch, pos]) {
    if training { latest = mean(float(tokens), (batch, pos)) }
    x = dropout(embed(tokens), drop) * sqrt(1 - 2 * float(fragile) * float(tokens == 256))
    x = x + attn(x)
    x = x + mlp(x)
    x = x + moe(norm(x))
    return head(x * sum(gain, one))
  }
}

train Meshed {
  loss = cross_entropy(Meshed(tokens), targets, vocab)
  metric mean_target += float(targets)
  # Adam would hide a gradient of the wrong scale.
  optimizer = SGD(momentum = 0.5)
  lr = 0.1, weight_decay = 0.1, max_steps = 4
  schedule = cosine, min_lr_ratio = 0.5, warmup_steps = 2
}

shard (kv, group), ffn, vocab over tp
shard expert over ep
