## Llama: a pre-norm decoder with rotary positions, grouped-query attention and SwiGLU.
import nn, optim

const n_layer = 24, n_embd = 1024, n_head = 16, n_kv_head = n_head, ffn_size = 4096
const vocab_size = 50304, block_size = 1024, batch_size = 32
const rms_norm_eps = 1e-6, rope_theta = 10000.0

axis batch = batch_size, pos = block_size, vocab = vocab_size, embd = n_embd, ffn = ffn_size
axis kv = n_kv_head, group = n_head / n_kv_head, dim = n_embd / n_head

# Each key and value head serves a group of query heads.
module Attention {
  q_proj = Linear(embd -> (kv, group, dim))
  k_proj = Linear(embd -> (kv, dim))
  v_proj = Linear(embd -> (kv, dim))
  o_proj = Linear((kv, group, dim) -> embd)
  rotate(x) = rope(x, pos, dim, pairs = "halves", theta = rope_theta)
  forward(x) {
    q, k, v = rotate(q_proj(x)), rotate(k_proj(x)), v_proj(x)
    return o_proj(attention(q, k, v, pos, dim, causal = true))
  }
}

module MLP {
  gate_proj = Linear(embd -> ffn)
  up_proj = Linear(embd -> ffn)
  down_proj = Linear(ffn -> embd)
  forward(x) = down_proj(silu(gate_proj(x)) * up_proj(x))
}

module Layer {
  input_layernorm = RMSNorm(embd, eps = rms_norm_eps)
  self_attn = Attention()
  post_attention_layernorm = RMSNorm(embd, eps = rms_norm_eps)
  mlp = MLP()
  forward(x) {
    x = x + self_attn(input_layernorm(x))
    return x + mlp(post_attention_layernorm(x))
  }
}

model Llama {
  model.embed_tokens = Embedding(vocab -> embd)
  model.layers = [Layer() for n_layer]
  model.norm = RMSNorm(embd, eps = rms_norm_eps)
  lm_head = Linear(embd -> vocab)
  forward(tokens: int[batch, pos]) {
    x = model.embed_tokens(tokens)
    for layer in model.layers { x = layer(x) }
    return lm_head(model.norm(x))
  }
}

train Llama {
  loss = cross_entropy(Llama(tokens), targets, vocab)
  optimizer = AdamW(betas = (0.9, 0.95))
  lr = 1e-3, weight_decay = 0.1, grad_clip = 1.0, grad_accum = 16, max_steps = 3814
  schedule = cosine, min_lr_ratio = 0.1, warmup = warmup_to_peak, warmup_steps = 200
}
optimize vectors with AdamW(betas = (0.9, 0.95), decay = 0)

shard (kv, group), ffn, vocab over tp
