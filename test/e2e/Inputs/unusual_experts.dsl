## Experts that do more than two products, and stacks with uses besides a call.
import nn, optim

axis batch = 2, pos = 7, vocab = 257, embd = 8, ffn = 8, head = 2, low = 2
axis expert = 6, part = 2, slot = 2

# Has heads, a gain, a computed weight, a norm and dropout.
module Rich {
  up = Linear(embd -> (head, ffn), std = 0.5, bias = true)
  param a: [head, ffn, low] = 0.5 * normal((head, ffn, low))
  param b: [head, low, embd] = 0.5 * normal((head, low, embd))
  param gain: [] = 0.1
  norm = RMSNorm(ffn)
  forward(x) {
    h = dropout(norm(silu(up(x))), 0.25) * exp(gain)
    return sum(dot(h, dot(a, b, low), ffn), head)
  }
}

# Has experts of its own, and gives each token several vectors.
module Nested {
  parts = Linear(embd -> ffn, std = 0.5) for part
  down = Linear(ffn -> embd, std = 0.5)
  forward(x, which) = sum(down(tanh(parts[which](outer(x, float(iota(head) + 1))))), head)
}

model Unusual {
  embed = Embedding(vocab -> embd, std = 0.5)
  router = Linear(embd -> expert, std = 1)
  rich = Rich() for expert
  nested = Nested() for expert
  dense = Linear(embd -> low, std = 0.5) for expert
  head_out = Linear(embd -> vocab, std = 0.5)
  forward(tokens: int[batch, pos]) {
    x = embed(tokens)
    p = softmax(precise(router(x)), expert)
    gate, chosen = largest(p, expert -> slot)
    loss balance += 0.1 * sum(mean(p, (batch, pos)) ** 2, expert)
    x = x + sum(gate * rich[chosen](x), slot)
    x = x + sum(gate * nested[chosen](x, int(tokens > 128)), slot)
    return head_out(x * (1 + tanh(sum(p * dense(x), (expert, low)))))
  }
}

train Unusual {
  loss = cross_entropy(Unusual(tokens), targets, vocab)
  metric mean_target += float(targets)
  optimizer = SGD(momentum = 0.5)
  lr = 0.1, weight_decay = 0.1, max_steps = 4
}
optimize "nested.*.down.weight" with Muon(lr_scale = 0.1)

shard ffn over tp
shard expert over ep
