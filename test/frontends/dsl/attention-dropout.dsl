# RUN: python3 %S/interpret.py %s init,micro_step,eval --set input.share=1 --set input.weights=1,0,0 | FileCheck %s
import "Inputs/values.dsl"

axis many = 4000, seen = size(pos)
option rate = 0.25, nothing = 0.0

module Values {
  const q = stack(head, sin(counted), sin(3 * counted)), k = cos(counted)
  # With these values, attention gives its weights.
  const picks = float(broadcast(iota(pos), seen) == iota(seen))
  weights(rate, causal = true, window = none) {
    return attention(broadcast(q, many), k, picks, pos, dim, causal, 2, window, dropout = rate)
  }
  is_near(a, b, limit = 1e-6) = max(abs(a - b), axes(a - b)) < limit

  forward() {
    # The rate 0 is fused as a const, and spelled out as an option.
    # CHECK: @output.metric.masks_alike = [1]
    metric masks_alike += is_near(weights(nothing), weights(0))
      and is_near(weights(nothing, window = 2), weights(0, window = 2))
      and is_near(weights(nothing, false, 2), weights(0, false, 2))
      and is_near(weights(nothing, false), weights(0, false))
    whole, dropped = weights(0, false), weights(rate, false)
    # CHECK: @output.metric.drops_the_rate = [1]
    metric drops_the_rate += is_near(mean(dropped == 0, many), 0.25, 0.03)
    # CHECK: @output.metric.scales_the_rest = [1]
    metric scales_the_rest += is_near(dropped, where(dropped == 0, 0, whole / 0.75))
    # CHECK: @output.metric.heads_are_independent = [1]
    metric heads_are_independent += is_near(mean(sum(dropped, head) == 0, many), 0.25 ** 2, 0.02)
    # CHECK: @output.metric.one_drops_all = [1]
    metric one_drops_all += is_near(weights(1), 0)
  }
}

# CHECK: entry @eval
# CHECK-NEXT: @output.loss = [1]
train Holder(Values()) {
  loss = Holder(tokens) + Holder.t.is_near(Holder.t.weights(rate), Holder.t.weights(0))
}
