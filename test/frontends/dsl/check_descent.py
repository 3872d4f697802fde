"""Compile each model, and check the executable's gradient against its own loss.

A step of SGD with a small rate lowers the loss on the same batch by rate * norm ** 2.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

# One batch of 3 rows of 17 tokens, and the last target.
TEXT = "A step downhill is as deep as the slope has foretold"
RATE = 1e-3
TOLERANCE = 0.02


def measure_descent(model: str, folder: Path, on_cuda: bool) -> float:
    """The fall of the loss, as a share of what the gradient's norm predicts."""
    program, data, out = folder / "train", folder / "data.txt", folder / "run"
    data.write_text(TEXT, encoding="ascii")
    target = ["--target", "cuda", "--precision", "fp32", "--no-self-test"] if on_cuda else []
    launcher = ["eve-sim"] if on_cuda else []
    subprocess.run(["eve-compile", model, *target, "-o", program], check=True)
    flags = f"--tokenizer bytes --data-order sequential --max-steps 2 --lr {RATE} --threads 1"
    subprocess.run([*launcher, program, "--data", data, "--out", out, *flags.split()], check=True)
    lines = (out / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    before, after = map(json.loads, lines)
    return float((before["loss"] - after["loss"]) / (RATE * before["grad_norm"] ** 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--cuda", action="store_true", help="run under eve-sim")
    args = parser.parse_args()
    for model in args.models:
        with tempfile.TemporaryDirectory() as folder:
            share = measure_descent(model, Path(folder), args.cuda)
        if not abs(share - 1) < TOLERANCE:
            sys.exit(f"{model}: the loss fell by {share:.3f} of what the gradient predicts")


if __name__ == "__main__":
    main()
