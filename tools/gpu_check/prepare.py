"""Check the CUDA back end on this machine's card, or prepare a folder that does so on another."""

import argparse
import dataclasses
import lzma
import os
import random
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

import parity
from manifest import ARCHIVE, MANIFEST, Layout, Manifest, Problem, Race
from rows import Row, shape

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build/bin"
MOST_BYTES = 40_000_000
# What the other machine runs. None of it needs more than Python and PyTorch.
SCRIPTS = (
    "gpu_check/check.py",
    "gpu_check/correctness.py",
    "gpu_check/manifest.py",
    "gpu_check/peer.py",
    "gpu_check/ranks.py",
    "gpu_check/session.py",
    "gpu_check/speed.py",
    "bench/table.py",
    "reference/comparison.py",
    "reference/models/__init__.py",
    "reference/models/base.py",
    "reference/models/eve_moe.py",
)
DEFAULT_MOE = Row("eve_moe", shape(12, 512, 8, (32, 2048), vocab_size=50304))
SMALL_MOE = Row("eve_moe", shape(1, 32, 2, (32, 16), ffn_size=32, vocab_size=64))
# Parity's own sizes fit in one tile. These take several, with the tuned head sizes.
TILED = (
    ("eve_moe", "head64", ("n_embd=128", "n_head=2", "ffn_size=160")),
    ("llama", "head128", ("n_embd=256", "n_head=2", "n_kv_head=1")),
)
TILED_SIZES = ("n_layer=1", "block_size=200", "batch_size=2")
# For each model, precision and sizes: each layout's name, ep, tp and other flags.
LAYOUTS = {
    ("llama", "fp32", "-Dn_head=4"): (
        ("dp", 1, 1, ""),
        ("zero1", 1, 1, "--zero=1"),
        ("zero2-offload", 1, 1, "--zero=2 --offload=optimizer"),
        ("zero3-offload", 1, 1, "--zero=3 --offload=optimizer,params"),
        ("tp2", 1, 2, ""),
    ),
    ("eve_moe", "fp32", "-Dn_head=4 -Dnum_experts=4"): (("ep2", 2, 1, ""),),
    ("eve_moe", "bf16", "-Dn_head=4 -Dnum_experts=4"): (("ep2-tp2-zero3-bf16", 2, 2, "--zero=3"),),
}


class Preparer:
    """Fills a folder with inputs, and lists the executables that it still lacks."""

    def __init__(self, files: Path, arch: str) -> None:
        self.files, self.cubins = files, f"--arch={arch}"
        self.commands: list[list[str]] = []

    def add_program(self, model: str, output: Path, *flags: str) -> None:
        (self.files / output).parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "models" / f"{model}.dsl"
        words = (BIN / "eve-compile", source, "--target=cuda", *flags, "-o", self.files / output)
        self.commands.append([str(word) for word in words])

    def add_self_test(self, precision: str) -> str:
        program = Path("self-test", precision)
        self.add_program("tiny", program, f"--precision={precision}", self.cubins)
        return str(program)

    def record(
        self, name: str, model: str, precision: str, *flags: str
    ) -> tuple[Problem, list[str]]:
        """Also returns flags that compile no cubin, so that the driver's compiler is tried."""
        print(f"training {name} with PyTorch", file=sys.stderr)
        folder = self.files / "parity" / name
        folder.mkdir(parents=True)
        unused = ["--compiler=", "--models-dir="]
        arguments = parity.parse_args([model, f"--tolerance={precision}", *flags, *unused])
        drawn = parity.draw_problem(arguments, folder)
        shutil.rmtree(folder / "screen", ignore_errors=True)
        options = [word.removeprefix(f"{self.files}/") for word in drawn.options]
        problem = Problem(name, options, sorted(drawn.answer.frozen), drawn.answer.tolerance, False)
        return problem, [*drawn.defines, f"--precision={precision}", "--no-self-test"]

    def add_problem(
        self, name: str, model: str, precision: str, *flags: str, sanitize: bool = False
    ) -> Problem:
        problem, settings = self.record(name, model, precision, *flags)
        self.add_program(model, problem.folder / "program", *settings)
        return dataclasses.replace(problem, sanitize=sanitize)

    def add_race(self, row: Row, race: Race) -> None:
        for batch in race.batches:
            settings = (*race.defines(batch), self.cubins, "--no-self-test")
            self.add_program(row.model, race.program(batch), *settings)
        tokens = random.Random(0).choices(range(row.consts["vocab_size"]), k=1 << 20)
        (self.files / "speed/data.bin").write_bytes(array("H", tokens).tobytes())

    def compile_all(self, jobs: int) -> None:
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(subprocess.check_call, self.commands))


def add_problems(preparer: Preparer, rehearsal: bool) -> list[Problem]:
    problems = [
        preparer.add_problem(
            f"{model}-{precision}-{seed}",
            model,
            precision,
            f"--seed={seed}",
            sanitize=(model, precision, seed) == ("eve_moe", "fp32", 0),
        )
        for model in ("llama", "eve_moe")
        for precision in ("fp32", "bf16")
        for seed in range(1 if rehearsal else 5)
    ]
    for model, name, sizes in () if rehearsal else TILED:
        flags = [f"-D{size}" for size in (*sizes, *TILED_SIZES)]
        problems.append(
            preparer.add_problem(f"{model}-bf16-{name}", model, "bf16", *flags, sanitize=True)
        )
    return problems


def add_layouts(preparer: Preparer, rehearsal: bool) -> list[Layout]:
    data_ranks, steps = (2, 4) if rehearsal else (8, 10)
    layouts = []
    for (model, precision, sizes), variants in LAYOUTS.items():
        flags = (*sizes.split(), f"--emulate-dp={data_ranks}", f"--steps={steps}")
        problem, settings = preparer.record(f"{model}-{precision}-mesh", model, precision, *flags)
        for name, ep, tp, others in variants:
            layouts.append(Layout(f"{model}-{name}", problem, data_ranks, ep, tp))
            mesh = (f"--mesh=ep={ep},tp={tp}", *others.split())
            preparer.add_program(model, layouts[-1].folder / "program", *settings, *mesh)
    return layouts


def plan_race(row: Row, rehearsal: bool) -> Race:
    race = Race(row.model, row.consts, [32, 16, 8, 4], row.flops // row.tokens, 4, 12, "cuda")
    if rehearsal:
        return dataclasses.replace(
            race, batches=[2], warm_steps=2, timed_steps=2, torch_device="cpu"
        )
    return race


def describe_source() -> str:
    version = subprocess.check_output([BIN / "eve-compile", "--version"], text=True).strip()
    commit = subprocess.getoutput(f"git -C {shlex.quote(str(ROOT))} describe --always --dirty 2>&-")
    return f"{version}, commit {commit}" if commit else version


def pack(files: Path, archive: Path) -> None:
    """The executables share the runtime, which a dictionary longer than one of them stores once."""
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 32 << 20}]
    with lzma.open(archive, "w", filters=filters) as xz, tarfile.open(fileobj=xz, mode="w") as tar:
        for child in sorted(files.iterdir()):
            tar.add(child, child.name)


def prepare(folder: Path, args: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory(prefix="eve-gpu-check-") as scratch:
        preparer = Preparer(Path(scratch).resolve(), args.arch)
        self_tests = [preparer.add_self_test(precision) for precision in ("bf16", "fp16", "fp32")]
        problems = add_problems(preparer, args.rehearse)
        layouts = add_layouts(preparer, args.rehearse)
        row = SMALL_MOE if args.rehearse else DEFAULT_MOE
        race = plan_race(row, args.rehearse)
        preparer.add_race(row, race)
        preparer.compile_all(args.jobs)
        folder.mkdir(parents=True, exist_ok=True)
        pack(preparer.files, folder / ARCHIVE)
    for script in SCRIPTS:
        copy = folder.joinpath(*Path(script).parts[1:])
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / "tools" / script, copy)
    Manifest(describe_source(), self_tests, problems, layouts, race).write(folder)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    if size > MOST_BYTES:
        sys.exit(f"gpu-check: {folder} takes {size / 1e6:.0f} MB; name fewer cards in --arch")
    print(f"Prepared {size / 1e6:.1f} MB. Run: python3 {folder}/check.py", file=sys.stderr)


def parse_args() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="./dev gpu-check",
        description=__doc__,
        epilog="Other flags go to the check itself: --report, --parts, --minutes and --launcher.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--prepare", type=Path, metavar="DIR", help="write all that the check needs, and stop")
    add("--rehearse", action="store_true", help="tiny sizes, eve-sim and PyTorch on the CPU")
    add("--arch", default="sm_80,sm_90", metavar="LIST", help="for cubins; default: %(default)s")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N")
    args, rest = parser.parse_known_args()
    if folder := args.prepare:
        if rest:
            parser.error(f"--prepare does not take {rest[0]}; give it to {folder}/check.py")
        is_foreign = folder.exists() and not (folder / MANIFEST).exists()
        if is_foreign and (not folder.is_dir() or any(folder.iterdir())):
            parser.error(f"{folder} holds other files; name a new folder")
    return args, rest


def main() -> int:
    args, rest = parse_args()
    if args.prepare:
        prepare(args.prepare, args)
        return 0
    if args.rehearse:
        rest = [f"--launcher={shlex.quote(str(BIN / 'eve-sim'))} --cards=2", "--minutes=60", *rest]
    with tempfile.TemporaryDirectory(prefix="eve-gpu-check-") as folder:
        prepare(Path(folder), args)
        # Without this checkout on its path, as on another machine.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.call([sys.executable, f"{folder}/check.py", *rest], env=environment)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"gpu-check: {error}")
