## Optimizers and schedules.
import nn

# An optimizer is made once for each parameter p, and returns p's new value. `g` is already clipped,
# and `step` counts from 1. Scalar factors are grouped, so that they cost nothing per element.

# 1 - beta. In fp32, 0.999 is off by a large share of its distance from 1, so a short decimal that
# comes as an option is first restored.
fn complement(beta) {
  if is_const(beta) { return 1 - beta }
  decimal = floor((1 - beta) * 1e6 + 0.5) / 1e6
  return where(abs(decimal - (1 - beta)) < 6e-8, decimal, 1 - beta)
}

module AdamW(p, betas = (0.9, 0.999), eps = 1e-8, decay = weight_decay) {
  buffer m, v: axes(p) = 0
  forward(g, lr, step) {
    b1, b2 = betas
    m = b1 * m + complement(b1) * g
    v = b2 * v + complement(b2) * g * g
    rate = lr / (1 - b1 ** step)
    return p * (1 - lr * decay) - rate * m / (sqrt(v) * rsqrt(1 - b2 ** step) + eps)
  }
}

# The decay is added to the gradient, as in PyTorch.
module SGD(p, momentum = 0, nesterov = false, decay = weight_decay) {
  const remembers = not is_const(momentum) or momentum != 0
  if remembers { buffer m: axes(p) = 0 }
  forward(g, lr, step) {
    g = g + decay * p
    if remembers {
      m = momentum * m + g
      g = if nesterov { g + momentum * m } else { m }
    }
    return p - lr * g
  }
}

# Nesterov momentum, made nearly orthogonal by five Newton-Schulz steps.
module Muon(p, momentum = 0.95, decay = weight_decay, lr_scale = 1) {
  check len(axes(p)) == 2, "Muon takes matrices only; choose them with an 'optimize' rule"
  buffer m: axes(p) = 0
  forward(g, lr, step) {
    height, width = axes(p)
    short, long = if size(height) <= size(width) { (height, width) } else { (width, height) }
    axis twin = size(short)
    m = lerp(g, m, momentum)
    x = lerp(g, m, momentum)
    x = x / maximum(sqrt(sum(x * x, (height, width))), 1e-7)
    for i in 0..5 {
      gram = dot(x, regroup(x, short -> twin), long)
      y = dot(gram, regroup(x, short -> twin), twin)
      x = 3.4445 * x - 4.7750 * y + 2.0315 * dot(gram, regroup(y, short -> twin), twin)
    }
    rate = lr * lr_scale
    return p * (1 - rate * decay) - rate * sqrt(maximum(1, size(height) / size(width))) * x
  }
}

# A schedule gives the share of the peak rate at a step, from 1. These three warm up alike; a
# `warmup = ...` line in `train` puts another formula in its place.

fn warmup_below_peak(step) = step / (warmup_steps + 1)
fn warmup_to_peak(step) = step / maximum(1, warmup_steps)
fn warmup_from_zero(step) = (step - 1) / maximum(1, warmup_steps)

fn progress(step) = (step - 1 - warmup_steps) / maximum(1, max_steps - warmup_steps)
fn warmed(step, height) {
  return where(step <= warmup_steps, warmup_below_peak(step), lerp(min_lr_ratio, 1, height))
}

fn cosine(step) = warmed(step, 0.5 * (1 + cos(pi * progress(step))))
fn linear(step) = warmed(step, 1 - progress(step))
fn constant(step) = warmed(step, 1)
