"""Send SIGKILL to a run of two ranks at random moments, and resume it each time.

Each run that reaches its end must have the weights and the log of one that nobody disturbed.
"""

import argparse
import contextlib
import gzip
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("EVE_BIN", ROOT / "build/bin"))
MODEL = ROOT / "test/e2e/Inputs/dropout.dsl"
# About four passes over the data. With so many saves, one is nearly always under way.
FLAGS = ["--nproc=2", "--threads=1", "--max-steps=80", "--grad-accum=2", "--save-every=2"]
FLAGS += ["--keep=2", "--val-split=0.02", "--val-every=7", "--shuffle-buffer=16", "--resume"]
RESULTS = ("step", "loss", "lr", "grad_norm", "loss_scale", "tokens", "val_loss")
VICTIMS = ("launcher", "rank 0", "rank 1", "all")
START_UP_SECONDS, STEP_SECONDS, PATIENCE_SECONDS = 0.06, 0.01, 600


class RecoveryError(Exception):
    """A run failed by itself, or ended otherwise than the undisturbed one."""


def write_data(folder: Path) -> Path:
    """Compressed files of documents that differ in length, so that rows are packed."""
    dice = random.Random(0)
    folder.mkdir()
    for number in range(3):
        texts = ("".join(dice.choices("abcdef \n", k=dice.randint(1, 90))) for _ in range(80))
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        (folder / f"{number}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    return folder


def read_log(out: Path) -> list[str]:
    log = out / "metrics.jsonl"
    return log.read_text().splitlines() if log.exists() else []


def find_ranks(launcher: int) -> list[int]:
    ranks = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if stat.read_text().rpartition(")")[2].split()[1:2] == [str(launcher)]:
                ranks.append(int(stat.parent.name))
    return sorted(ranks)


def wait_for_lines(process: subprocess.Popen[str], out: Path, count: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(read_log(out)) < count and process.poll() is None:
        if time.monotonic() > deadline:
            raise RecoveryError("the run hangs")
        time.sleep(0.002)


def kill_once(command: Sequence[str], out: Path, dice: random.Random) -> bool:
    """Start or resume the run, and kill a part of it. False if it finished first."""
    lines = dice.randint(1, 12) if dice.random() < 0.75 else 0
    delay = dice.uniform(0, STEP_SECONDS if lines else START_UP_SECONDS)
    victim = dice.choice(VICTIMS)
    goal = len(read_log(out)) + lines if lines else 0
    with subprocess.Popen(
        [*command, f"--out={out}"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            wait_for_lines(process, out, goal)
            time.sleep(delay)
            if process.poll() is None:
                targets = dict(zip(VICTIMS, [process.pid, *find_ranks(process.pid)], strict=False))
                with contextlib.suppress(ProcessLookupError):
                    os.kill(targets.get(victim, -process.pid), signal.SIGKILL)
            errors = process.communicate(timeout=PATIENCE_SECONDS)[1]
        finally:
            process.kill()
    was_killed = process.returncode == -signal.SIGKILL or "signal 9" in errors
    if "damaged" in errors or (process.returncode and not was_killed):
        raise RecoveryError(f"the run ended with {process.returncode}:\n{errors}")
    return was_killed


def finish(command: Sequence[str], out: Path) -> tuple[bytes, list[list[object]]]:
    """The weights, and all that is logged but times."""
    subprocess.run([*command, f"--out={out}"], check=True, stdout=subprocess.DEVNULL)
    results = [[json.loads(line).get(key) for key in RESULTS] for line in read_log(out)]
    return (out / "model.safetensors").read_bytes(), results


def check(folder: Path, kills: int, seed: int) -> int:
    """Return the number of runs that it took."""
    program = folder / "train"
    flags = ["--precision=fp16", "--zero=2", "--no-self-test", "-o", str(program)]
    subprocess.run([BIN / "eve-compile", MODEL, *flags], check=True, stderr=subprocess.DEVNULL)
    command = [str(program), f"--data={write_data(folder / 'data')}", *FLAGS]
    expected = finish(command, folder / "undisturbed")
    dice, runs, done = random.Random(seed), 0, 0
    while done < kills:
        runs += 1
        out = folder / f"run-{runs}"
        while done < kills and kill_once(command, out, dice):
            done += 1
        if finish(command, out) != expected:
            raise RecoveryError(f"after {done} kills, run {runs} differs from the undisturbed one")
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=200, metavar="N", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="eve-kills-") as folder:
        try:
            runs = check(Path(folder), args.kills, args.seed)
        except (RecoveryError, subprocess.SubprocessError) as error:
            sys.exit(f"kills: {error}")
    print(f"{args.kills} kills in {runs} runs, which all ended bit for bit as the undisturbed one")


if __name__ == "__main__":
    main()
