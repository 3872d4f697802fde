## Every way of looking back that has a cache. Its weights are large, so that each one matters.
import nn

const block_size = 70, cached = true, causal = true
axis batch = 2, pos = block_size, vocab = 23, embd = 12, longer = block_size + 3
axis kv = 2, group = 3, dim = 6, two = 2, expert = 4, slot = 2, ffn = 10

module Attention(window) {
  q = Linear(embd -> (kv, group, dim), std = 0.5)
  keys = Linear(embd -> (two, kv, dim), std = 0.5)
  out = Linear((kv, group, dim) -> embd, std = 0.2)
  rotate(x) = rope(x, pos, dim, pairs = "adjacent")
  forward(x) {
    k, v = unbind(keys(x), two)
    return out(attention(rotate(q(x)), rotate(k), v, pos, dim, causal = causal, window = window))
  }
}

module MLP {
  up = Linear(embd -> ffn, std = 0.5)
  down = Linear(ffn -> embd, std = 0.3)
  forward(x) = down(silu(up(x)))
}

model Remembering {
  embed = Embedding(vocab -> embd, std = 1)
  places = Embedding(longer -> embd, std = 1)
  param slope: [pos] = normal()
  everything = Attention(none)
  nearby = Attention(5)
  router = Linear(embd -> expert, std = 1)
  experts = MLP() for expert
  lm_head = Linear(embd -> vocab, std = 0.5)
  forward(tokens: int[batch, pos]) {
    x = embed(tokens) + places(iota(pos)) + slope + 0.5 * embed(shift(tokens, pos, 3))
    if not cached { x = x[pos = iota(pos)] }
    x = x + everything(rms_normalize(x, embd))
    x = x + nearby(rms_normalize(lerp(x, shift(x, pos), 0.5), embd))
    x = scan pos with trace: [batch, embd] = 1 {
      trace = 0.6 * trace + 0.3 * tanh(x)
      yield x + trace
    }
    gate, chosen = largest(softmax(router(x), expert), expert -> slot)
    x = x + sum(gate * experts[chosen](rms_normalize(x, embd)), slot)
    return lm_head(rms_normalize(x, embd))
  }
}

train Remembering { loss = cross_entropy(Remembering(tokens), targets, vocab) }

shard kv, ffn, vocab over tp
shard expert over ep
