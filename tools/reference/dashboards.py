"""Have TensorBoard's own reader, wandb's own client and a browser read what a run writes."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from wandb.proto.wandb_internal_pb2 import Record

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("EVE_BIN", ROOT / "build/bin"))
SIZES = {"n_layer": 1, "n_embd": 16, "n_head": 2, "ffn_size": 32}
SIZES |= {"vocab_size": 256, "block_size": 8, "batch_size": 2}
FLAGS = ["--max-steps=9", "--warmup-steps=2", "--save-every=5", "--val-split=0.1", "--val-every=3"]
FLAGS += ["--grad-accum=1"]
# The client must reach no server, and look at no machine's metadata.
OFFLINE = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
OFFLINE |= {f"WANDB_X_DISABLE_{part}": "true" for part in ("STATS", "META", "MACHINE_INFO")}

Points = dict[str, list[tuple[int, float]]]


def call(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(
        words, capture_output=True, text=True, check=False, env=os.environ | variables
    )
    said = f"{shlex.join(words)}\n{result.stdout}{result.stderr}"
    assert result.returncode == 0 and "warning: " not in result.stderr, said
    return result.stdout


class Run:
    """Nine steps, which crash after the seventh and go on from the fifth."""

    def __init__(self, folder: Path, name: str = "run") -> None:
        self.out, self.program, self.data = folder / name, folder / "model", folder / "data.bin"
        self.data.write_bytes(b"".join(bytes([i * i % 251, 0]) for i in range(999)))
        sizes = [f"-D{name}={value}" for name, value in SIZES.items()]
        source = ROOT / "models/llama.dsl"
        call(BIN / "eve-compile", source, *sizes, "--no-self-test", "-o", self.program)
        homes = {f"WANDB_{kind}_DIR": str(folder) for kind in ("CACHE", "CONFIG", "DATA")}
        self.variables = (
            OFFLINE | homes | {"EVE_PYTHON": sys.executable, "WANDB_DIR": str(self.out)}
        )

    def crash(self, *flags: str) -> None:
        paths = ["--data", self.data, "--out", self.out]
        call(self.program, *paths, *FLAGS, *flags, "--stop-at-step=7", **self.variables)
        shutil.rmtree(self.out / "checkpoints/step-00000007")

    def resume(self) -> None:
        call(self.program, "--resume", self.out, **self.variables)

    def compare(self, found: Points, tags: tuple[str, ...] = ()) -> str:
        logged: Points = {}
        for line in map(json.loads, (self.out / "metrics.jsonl").read_text().splitlines()):
            step = line.pop("step")
            for key, value in line.items():
                logged.setdefault(key.replace(".", "/"), []).append((step, value))
        assert [step for step, _ in logged["loss"]] == list(range(1, 10))
        for tag in tags or logged:
            ours, theirs = logged[tag], found.get(tag, [])
            assert [step for step, _ in theirs] == [step for step, _ in ours], f"{tag}: {theirs}"
            # The log keeps four digits of what comes from a clock.
            limit = 1e-3 if tag.startswith(("time/", "tflops", "mfu")) else 1e-6
            for (_, value), (_, read) in zip(ours, theirs, strict=True):
                assert math.isclose(value, read, rel_tol=limit), f"{tag}: {read} is not {value}"
        return f"{len(tags or logged)} series"


def check_tensorboard(folder: Path) -> Iterator[str]:
    run = Run(folder)
    run.crash()
    # This is the reader of TensorBoard's server, left running over the resume.
    live = plugin_event_accumulator.EventAccumulator(str(run.out / "tensorboard")).Reload()
    assert [event.step for event in live.Tensors("loss")] == list(range(1, 8))
    run.resume()
    seen = {
        tag: [(event.step, event.tensor_proto.float_val[0]) for event in live.Tensors(tag)]
        for tag in live.Reload().Tags()["tensors"]
    }
    yield f"{run.compare(seen)} in a reader that saw the crash"
    later = event_accumulator.EventAccumulator(str(run.out / "tensorboard")).Reload()
    tags = later.Tags()["scalars"]
    seen = {tag: [(event.step, event.value) for event in later.Scalars(tag)] for tag in tags}
    yield f"{run.compare(seen)} in a new one"


def read_records(path: Path) -> Iterator[Any]:
    """After 7 bytes of its own, the file is a LevelDB log: pieces of records, in 32 KiB blocks."""
    data, offset, message = path.read_bytes(), 7, b""
    while offset + 7 <= len(data):
        if (room := -offset % 32768) < 7:
            offset += room
        size, kind = int.from_bytes(data[offset + 4 : offset + 6], "little"), data[offset + 6]
        message += data[offset + 7 : offset + 7 + size]
        offset += 7 + size
        if kind in (1, 4):  # Whole, or the last piece.
            yield Record.FromString(message)
            message = b""


def read_items(items: Any) -> dict[str, Any]:  # noqa: ANN401
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def check_wandb(folder: Path) -> Iterator[str]:
    run = Run(folder)
    run.crash("--wandb-project=parity", "--wandb-run=nine", "--wandb-wait=600", "--lr=0.01")
    run.resume()
    files = sorted(run.out.glob("wandb/offline-run-*/*.wandb"))
    records = [record for file in files for record in read_records(file)]
    starts = [record.run for record in records if record.HasField("run")]
    names = {(start.run_id, start.project, start.display_name) for start in starts}
    assert len(files) == 2 and [name[1:] for name in names] == [("parity", "nine")], names
    yield "one run across the resume"

    seen: Points = {}
    for row in (read_items(record.history.item) for record in records):
        for key, value in row.items():
            seen.setdefault(key, []).append((row["step"], value))
    # The times of steps 6 and 7 are those of the first try.
    yield run.compare(seen, ("loss", "val_loss", "lr", "grad_norm", "mean/loss", "tokens"))

    config = read_items(item for record in records for item in record.config.update)
    assert (config["lr"], config["n_embd"], config["token_budget"]) == (0.01, 16, 144), config
    axes = {record.metric.step_metric for record in records if record.metric.glob_name == "*"}
    assert axes == {"step"}, axes
    assert [record.exit.exit_code for record in records if record.HasField("exit")] == [0, 0]
    yield "the settings, the axis and the end"


def check_report(folder: Path) -> Iterator[str]:
    if not (browser := shutil.which("chromium")):
        raise unittest.SkipTest("chromium is not installed")
    run = Run(folder, "<img src=x> & co")
    run.crash()
    run.resume()
    alone = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={folder}/browser", *alone]
    page = call(browser, *flags, "--dump-dom", (run.out / "report.html").as_uri())
    shown = page[page.index("<body>") : page.index("<script")]
    assert "<h1>&lt;img src=x&gt; &amp; co</h1>" in shown, shown
    lines = re.findall(r'<polyline class="line" points="([^"]*)"', shown)
    assert [(line.count(",") + 1) // 2 for line in lines] == [9, 3, 9, 9, 9], lines
    assert "NaN" not in shown and "undefined" not in shown, shown
    yield "loss, validation, rate, norm and speed are drawn"


CHECKS: dict[str, Callable[[Path], Iterator[str]]] = {
    "tensorboard": check_tensorboard,
    "wandb": check_wandb,
    "report": check_report,
}
