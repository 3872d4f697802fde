"""A training process that runs only while it is being measured."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

POLL_SECONDS = 0.02
MIN_TURN_SECONDS = 1.0  # far above the few milliseconds to which file times are rounded


class TrainerError(Exception):
    """The process ended while it was meant to be training."""


@dataclass(frozen=True)
class Progress:
    steps: int
    time: float  # at which the last of them ended


class Trainer:
    """Every side is timed by one clock: that of the lines that it adds to metrics.jsonl."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], out: Path) -> None:
        self.metrics, self.log = out / "metrics.jsonl", out.with_suffix(".log")
        self.started = time.time()
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--out", str(out)],
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,  # torch.compile starts workers
            )

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def close(self) -> None:
        self.send(signal.SIGKILL)
        self.process.wait()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self.send(signal.SIGCONT)
        yield
        self.send(signal.SIGSTOP)

    def progress(self) -> Progress:
        if not self.metrics.exists():
            return Progress(0, self.started)
        status = self.metrics.stat()
        return Progress(self.metrics.read_bytes()[: status.st_size].count(b"\n"), status.st_mtime)

    def wait_for(self, steps: int, not_before: float = 0.0) -> Progress:
        while (now := self.progress()).steps < steps or now.time < not_before:
            if self.process.poll() is not None:
                raise TrainerError(f"{self.log.stem} stopped:\n{self.log.read_text()[-4000:]}")
            time.sleep(POLL_SECONDS)
        return now

    def warm_up(self) -> float:
        """Return the seconds from the start to the end of the first step."""
        with self.running():
            first = self.wait_for(1)
            self.wait_for(2)
        return first.time - self.started

    def take_turn(self) -> float:
        """Return the seconds that a step takes. The step that was interrupted is not counted."""
        done = self.progress().steps
        with self.running():
            start = self.wait_for(done + 1)
            end = self.wait_for(start.steps + 1, start.time + MIN_TURN_SECONDS)
        return (end.time - start.time) / (end.steps - start.steps)

    def peak_resident_bytes(self) -> int:
        """Of the fullest of its processes. Unlike ru_maxrss, this owes nothing to their parents."""
        peaks = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):
                if os.getpgid(int(status.parent.name)) == self.process.pid:
                    peaks += re.findall(r"VmHWM:\s*(\d+) kB", status.read_text())
        return 1024 * max(map(int, peaks))
