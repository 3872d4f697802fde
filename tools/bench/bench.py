"""Time whole optimizer steps of eve and of the PyTorch reference, taking turns in one run."""

import argparse
import importlib.metadata
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path

from checkpoint import compare_checkpoint
from rows import DEFAULT_ROWS, ROOT, ROWS, Row
from scaling import compare_memory, compare_speed
from sides import MIB, Result, Side, announce, measure, spread
from streaming import compare_data
from table import format_table
from trainer import TrainerError

SIDES = ("eve", "eager", "compile", "eager-tuned", "compile-tuned")
OTHER_ROWS = ("scaling", "memory", "data", "checkpoint")


def describe(result: Result, ours: Result | None, row: Row, peak_flops: float) -> dict[str, str]:
    """One line of the table, by column."""
    seconds, working = statistics.median(result.steps), result.peak_bytes - row.state_bytes
    cells = {
        "step, ms": spread([1000 * step for step in result.steps], 0),
        "tokens/s": f"{row.tokens / seconds:.0f}",
        "of FMA peak": f"{row.flops / seconds / peak_flops:.0%}",
        "peak MiB": f"{result.peak_bytes / MIB:.0f}",
        "working MiB": f"{working / MIB:.0f}",
        "first step, s": f"{result.first_step:.1f}",
    }
    if ours:
        ratios = [theirs / our for theirs, our in zip(result.steps, ours.steps, strict=True)]
        cells["eve's speed-up"] = spread(ratios, 2)
        cells["eve's working memory"] = f"{(ours.peak_bytes - row.state_bytes) / working:.2f}"
    return cells


def compare(name: str, args: argparse.Namespace, peak_flops: float) -> None:
    row = ROWS[name]
    results = measure(row, [Side(kind, args.threads) for kind in args.sides], args.rounds)
    ours = results.get(Side("eve", args.threads))
    announce(name, row)
    lines = [
        {"side": side.kind} | describe(result, ours, row, peak_flops)
        for side, result in results.items()
    ]
    print(format_table(lines), flush=True)


def processor_name() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return str(names[0]) if names else "Unknown processor"


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    known_rows = (*ROWS, *OTHER_ROWS)
    rows = f"of {', '.join(known_rows)}; default: all but bytes"
    add("rows", nargs="*", default=DEFAULT_ROWS + OTHER_ROWS, metavar="ROW", help=rows)
    add("--sides", default=",".join(SIDES), metavar="A,B", help="default: %(default)s")
    add("--threads", type=int, default=2, metavar="N", help="default: %(default)s")
    add("--rounds", type=int, default=7, metavar="N", help="default: %(default)s")
    args = parser.parse_args()
    args.sides = list(dict.fromkeys(args.sides.split(",")))
    for kind, given, known in (("row", args.rows, known_rows), ("side", args.sides, SIDES)):
        if unknown := set(given) - set(known):
            parser.error(f"there is no {kind} '{min(unknown)}'; choose from {', '.join(known)}")
    if min(args.threads, args.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    return args


def main() -> None:
    args = parse_args()
    peak_flops = float(
        subprocess.check_output([ROOT / "build/bin/eve-fma-peak", str(args.threads)])
    )
    print(
        f"{processor_name()}, {args.threads} threads, FMA peak {peak_flops / 1e9:.0f} GFLOP/s, "
        f"PyTorch {importlib.metadata.version('torch')}.\n"
        f"Medians (and ranges) of {args.rounds} rounds. The first step includes compiling.\n"
        "Working memory is the peak resident memory beyond weights, gradients and moments."
    )
    for name in args.rows:
        if name == "scaling":
            compare_speed(args.sides, args.rounds)
        elif name == "checkpoint":
            compare_checkpoint(args.threads, args.rounds)
        elif name == "memory":
            compare_memory()
        elif name == "data":
            compare_data()
        else:
            compare(name, args, peak_flops)


if __name__ == "__main__":
    # Unwinding ends the trainers, which no signal to this process's group would reach.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        main()
    except (TrainerError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
