"""Run parity.py on many seeds of each model that eve ships, for each target, precision and mesh."""

import argparse
import contextlib
import io
import itertools
import multiprocessing
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import layouts
import models
import parity

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build/bin"
SHIPPED = [name for name in models.NAMES if (ROOT / "models" / f"{name}.dsl").exists()]
CHOICES = [*SHIPPED, "meshes"]
TARGETS, PRECISIONS = ("cpu", "cuda"), tuple(parity.SCREENS)
# The simulator is slow, and the limits of bf16 are wide, so the CPU in fp32 gets the most seeds.
MANY_SEEDS, FEW_SEEDS = range(20), range(5)

Problem = tuple[str, list[str]]  # its label, and the flags of parity.py


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise argparse.ArgumentTypeError(f"{text} holds no seed")
    return seeds


def setting_flags(target: str, precision: str) -> list[str]:
    flags = [f"--compile-arg=--target={target}", f"--compile-arg=--precision={precision}"]
    launcher = [f"--launcher={shlex.quote(str(BIN / 'eve-sim'))}"] if target == "cuda" else []
    return [*flags, f"--tolerance={precision}", *launcher]


def run(argv: list[str]) -> tuple[bool, str]:
    """A pass is told in one line, and a failure with the commands that led to it."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        passed = parity.main(argv) == 0
    lines = output.getvalue().splitlines()
    return passed, "\n".join(line for line in lines if not (passed and line.startswith("$ ")))


def list_model_problems(args: argparse.Namespace, names: list[str]) -> list[Problem]:
    settings = itertools.product(
        [args.target] if args.target else TARGETS,
        [args.precision] if args.precision else PRECISIONS,
    )
    return [
        (" ".join(setting), [model, f"--seed={seed}", *setting_flags(*setting)])
        for setting in settings
        for model in names
        for seed in args.seeds or (MANY_SEEDS if setting == ("cpu", "fp32") else FEW_SEEDS)
    ]


def list_mesh_problems(args: argparse.Namespace) -> list[Problem]:
    """In fp32, and each layout on a problem of its own, unless the flags choose."""
    precision = args.precision or "fp32"
    return [
        (
            f"{target} {precision} {layout}",
            [model, f"--seed={seed}", *setting_flags(target, precision), *layout.flags(model)],
        )
        for target in ([args.target] if args.target else TARGETS)
        for number, (model, layout) in enumerate(layouts.CASES[target])
        for seed in args.seeds or [number]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev parity", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"default: {' '.join(CHOICES)}")
    parser.add_argument("--seeds", type=seed_range, metavar="A-B", help="default: 0-19 or 0-4")
    parser.add_argument("--target", choices=TARGETS, help="default: both; cuda runs in eve-sim")
    parser.add_argument("--precision", choices=PRECISIONS, help="default: both")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--keep", metavar="DIR", help="leave each problem's files under DIR")
    args = parser.parse_args()
    if unknown := set(args.models) - set(CHOICES):
        parser.error(f"there is no model {min(unknown)}; choose from {', '.join(CHOICES)}")

    common = [f"--compiler={BIN}/eve-compile", f"--models-dir={ROOT}/models"]
    if args.keep:
        common.append(f"--keep={args.keep}")
    chosen = args.models or CHOICES
    problems = list_model_problems(args, [name for name in chosen if name in SHIPPED])
    if "meshes" in chosen:
        problems += list_mesh_problems(args)
    failed = 0
    # A forked copy of PyTorch's thread pool can hang.
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        results = pool.map(run, [argv + common for _, argv in problems])
        for (label, _), (passed, report) in zip(problems, results, strict=True):
            print(f"{label}: {report}", flush=True)
            failed += not passed
    print(f"{len(problems) - failed} passed, {failed} failed")
    return 1 if failed or not problems else 0


if __name__ == "__main__":
    sys.exit(main())
