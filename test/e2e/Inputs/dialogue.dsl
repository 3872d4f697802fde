## Attention over a question and its answer, of which only the answer is scored.
import nn, optim

const block_size = 128, batch_size = 1, as_text = false, words = if as_text { 256 } else { 11 }
option drop = 0.0, drop_hint = 0.5, longest = 200, balance = 0.0

axis batch = batch_size, pos = block_size, embd = 8, head = 2, dim = 4, qkv = 3, best = 1
axis answer = words + 1, marker = 2, question = words
axis symbol = answer ++ marker ++ question

fn field(name, optional = false) = if as_text { text(name, optional) } else { ids(name, optional) }

rows symbol {
  require count(field("q")) + count(field("a")) <= longest
  question: field("hint", optional = true) if chance(1 - drop_hint)
  question: field("q")
  marker: 1
  # With ids, the end is id 0, as padding is.
  scored answer: field("a"), if as_text { words } else { 0 }
}

model Dialogue {
  answers = Embedding(answer -> embd, std = 1)
  markers = Embedding(marker -> embd, std = 1)
  questions = Embedding(question -> embd, std = 1)
  project = Linear(embd -> (qkv, head, dim), std = 0.5)
  out = Linear((head, dim) -> embd, std = 0.5)
  lm_head = Linear(embd -> answer, std = 0.5)
  rotate(x) = rope(x, pos, dim, pairs = "halves")
  forward(tokens: int[batch, pos]) {
    x = join(symbol, answers.weight, markers.weight, questions.weight)[symbol = tokens]
    x = dropout(x + 0.5 * shift(x, pos), drop)
    q, k, v = unbind(project(x), qkv)
    x = x + out(dropout(attention(rotate(q), rotate(k), v, pos, dim, causal = true), drop))
    loss balance += balance * sum(mean(softmax(x, embd), (batch, pos)) ** 2, embd)
    return lm_head(x)
  }
}

# Adam would hide a wrong scale of the gradient.
module Descent(p) { forward(g, lr, step) = p - lr * g }

# Tells one mask of dropout from another.
fn fingerprint() = sum(dropout(broadcast(sin(iota(embd)), (batch, pos)), drop), embd)

train Dialogue {
  logits = Dialogue(tokens)
  loss = cross_entropy(logits, targets, answer)
  top, guess = largest(logits, answer -> best)
  metric accuracy += sum(guess == targets, best)
  metric mean_token += mean(float(tokens), (batch, pos))
  metric mask += fingerprint()
  metric next_mask += fingerprint()
  optimizer = Descent(), lr = 0.1, epochs = 2
}

shard head over tp
