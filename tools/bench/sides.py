"""Starts the trainers that are compared, and has them take turns."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rows import ROOT, Row
from trainer import Trainer

# Most of what PyTorch loses is page faults. With these, malloc keeps its memory, in huge pages.
TUNED_MALLOC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
)
MIB = 1 << 20


@dataclass(frozen=True)
class Side:
    kind: str  # "eve", or PyTorch's "eager" or "compile", perhaps with "-tuned"
    threads: int  # of each rank
    ranks: int = 1
    compiler_flags: tuple[str, ...] = ()


@dataclass
class Result:
    first_step: float  # seconds, compiling included
    steps: list[float] = field(default_factory=list)  # seconds, one for each round
    peak_bytes: int = 0  # of the fullest process


def start(side: Side, row: Row, data: Path, folder: Path) -> Trainer:
    folder.mkdir()
    environment = {}
    if side.kind == "eve":
        program = folder / row.model
        subprocess.run([*row.compile_command, *side.compiler_flags, "-o", program], check=True)
        # Ranks that are stopped between turns must not take one another for hung.
        command = [str(program), "--save-every=0", f"--nproc={side.ranks}", "--rank-timeout=86400"]
    else:
        script = "tools/reference/train.py" if side.ranks == 1 else "tools/bench/ddp.py"
        command = [sys.executable, str(ROOT / script), row.model, *row.defines]
        environment = {"PYTHONPATH": str(ROOT / "tools/reference")}
        if side.ranks > 1:
            command.append(f"--emulate-dp={side.ranks}")
        if side.kind.startswith("compile"):
            command.append("--torch-compile")
            environment["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "cache")
        if side.kind.endswith("tuned"):
            environment["GLIBC_TUNABLES"] = TUNED_MALLOC
    command += [f"--data={data}", f"--threads={side.threads}"]
    command += ["--grad-accum=1", "--max-steps=1000000"]
    return Trainer(command, environment, folder / side.kind)


def measure(row: Row, sides: Sequence[Side], rounds: int) -> dict[Side, Result]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eve-bench-")))
        data = row.write_data(folder)
        trainers, results = {}, {}
        for number, side in enumerate(sides):
            print(f"starting {side.kind}", *side.compiler_flags, file=sys.stderr)
            began = time.time()
            trainer = trainers[side] = start(side, row, data, folder / str(number))
            stack.callback(trainer.close)
            results[side] = Result(first_step=trainer.started - began + trainer.warm_up())
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for side, trainer in trainers.items():
                results[side].steps.append(trainer.take_turn())
        for side, trainer in trainers.items():
            results[side].peak_bytes = trainer.peak_resident_bytes()
        return results


def spread(values: Sequence[float], digits: int) -> str:
    middle, low, high = (f"{pick(values):.{digits}f}" for pick in (statistics.median, min, max))
    return f"{middle} ({low}-{high})"


def announce(name: str, row: Row) -> None:
    print(f"\n{name}: {row.model}.dsl {' '.join(row.defines)}")
    print(f"{row.parameters / 1e6:.1f}M parameters, {row.flops / 1e9:.1f} GFLOP a batch\n")
