## What every file has without an import: the standard flags, and a few helpers.

option lr = 1e-3           ## Peak learning rate.
option min_lr_ratio = 0.0  ## Where the schedule ends, as a share of the peak rate.
option warmup_steps = 0    ## Steps over which the rate rises to its peak.
option weight_decay = 0.0  ## Weight decay.
option grad_clip = 0.0     ## Largest norm of the gradient; 0 turns clipping off.
option max_steps = 1000    ## Optimizer steps in the whole run.
option grad_accum = 1      ## Micro-batches in each optimizer step.
option seed = 0            ## Seed of the starting weights, the data order and dropout.

const pi = 3.141592653589793

fn clamp(x, low, high) = minimum(maximum(x, low), high)

# The positions of an axis in a random order: each one's rank by a random key.
fn permutation(span) {
  axis other = size(span)
  key = uniform(span)
  mine, theirs = broadcast(key, other), regroup(key, span -> other)
  is_earlier = broadcast(iota(other), span) < iota(span)
  return int(sum(theirs < mine or (theirs == mine and is_earlier), other))
}

# The elements of x in a random order. A sort of all of them would be slow, so each line along each
# axis is turned by a random distance, three times over, and then each axis is permuted.
fn shuffle(x) {
  x = float(x)
  for round in 0..4 {
    for span in axes(x) {
      axis place = size(span)
      if round < 3 {
        others = axes(sum(x, span))
        source = broadcast(iota(place), others) + int(uniform(others) * size(span))
        source = where(source < size(span), source, source - size(span))
      } else {
        source = permutation(place)
      }
      x = regroup(x[span = source], place -> span)
    }
  }
  return x
}
