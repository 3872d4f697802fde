"""The meshes on which `./dev parity meshes` runs the models, as flags of parity.py."""

import itertools
from dataclasses import dataclass

# These two run on every layout, and the others on one of each kind.
MAIN_MODELS = ("llama", "eve_moe")
OTHER_MODELS = ("llama_lora", "olmoe_adapter", "palm", "rwkv7_tts")


@dataclass(frozen=True)
class Layout:
    dp: int = 1
    ep: int = 1
    tp: int = 1
    zero: int = 0
    offload: str = ""

    def __str__(self) -> str:
        plain = vars(Layout())
        return ",".join(
            f"{key}={value}" for key, value in vars(self).items() if value != plain[key]
        )

    def flags(self, model: str) -> list[str]:
        compiler = [f"--mesh=ep={self.ep},tp={self.tp}", f"--zero={self.zero}"]
        if self.offload:
            compiler.append(f"--offload={self.offload}")
        # The other sizes are drawn, whether the mesh divides them or not.
        sizes = [f"-Dn_head={2 * self.tp}"] if self.tp > 1 else []
        if self.ep > 1 and model in ("eve_moe", "olmoe_adapter"):
            sizes.append("-Dnum_experts=6")
        return [
            *sizes,
            *(f"--compile-arg={flag}" for flag in compiler),
            f"--run-arg=--nproc={self.dp * self.ep * self.tp}",
            f"--emulate-dp={self.dp * self.ep}",
        ]


FEW_LAYOUTS = [Layout(dp=2), Layout(dp=3), Layout(dp=2, zero=3), Layout(tp=2)]
ALL_LAYOUTS = [
    *(Layout(dp=dp, zero=zero) for zero in range(4) for dp in (2, 3)),
    Layout(tp=2),
    Layout(ep=2),
    Layout(ep=3),
    Layout(dp=2, ep=2, tp=2),
    Layout(dp=2, ep=2, tp=2, zero=3),
]
ON_CPU = [
    *itertools.product(MAIN_MODELS, ALL_LAYOUTS),
    *itertools.product(OTHER_MODELS, FEW_LAYOUTS),
    ("olmoe_adapter", Layout(ep=2)),
    ("olmoe_adapter", Layout(ep=3, zero=3)),
]
# The simulator is slow, so each kind runs once.
ON_CUDA = [
    ("llama", Layout(dp=2)),
    ("eve_moe", Layout(dp=2, zero=1)),
    ("llama", Layout(dp=3, zero=2)),
    ("eve_moe", Layout(dp=2, zero=3)),
    ("eve_moe", Layout(dp=2, zero=2, offload="optimizer")),
    ("llama", Layout(dp=2, zero=3, offload="optimizer,params")),
    ("llama", Layout(tp=2)),
    ("eve_moe", Layout(ep=2)),
    ("eve_moe", Layout(dp=2, ep=2, tp=2)),
]
CASES = {"cpu": ON_CPU, "cuda": ON_CUDA}
