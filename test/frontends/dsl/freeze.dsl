# A frozen weight has no gradient, no optimizer state, and no product that would compute either.
# RUN: eve-compile %s --emit import | FileCheck %s --implicit-check-not=@grad.body.embed \
# RUN:   --implicit-check-not=@optimizer.body.embed --implicit-check-not=@grad.layer.weight \
# RUN:   --implicit-check-not=@optimizer.layer.weight
# CHECK-DAG: eve.variable parameter @layer.weight : f32["embd'"=4, embd=4] {shape
# CHECK-DAG: eve.variable parameter @layer.lora_A : {{.*}} {gradient = @grad.layer.lora_A,
# CHECK-DAG: eve.variable state @optimizer.layer.lora_B.m

# Four products go forward. Back through the head goes one, and three give LoRA's gradients.
# RUN: eve-compile %s --emit autodiff | sed -n '/entry @micro_step/,/^  }/p' | grep -c eve.dot \
# RUN:   | FileCheck %s --check-prefix=DOTS --match-full-lines
# DOTS: 8
import "Inputs/small.dsl"

train Around(Linear(embd -> embd)) { loss = cross_entropy(Around(tokens), targets, vocab) }
wrap "layer" with LoRA(rank = 3)
freeze "**" except "**.lora_*"
