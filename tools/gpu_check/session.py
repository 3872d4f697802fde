"""Running commands against a deadline, and writing down what they showed."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from manifest import Manifest

POLL_SECONDS = 0.05
QUOTED_LINES = 50
COUNT_CARDS = """
import ctypes
cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
print(count.value)
"""


@dataclass(frozen=True)
class Outcome:
    output: str
    problem: str = ""  # empty if it succeeded


@dataclass
class Session:
    manifest: Manifest
    files: Path  # where commands run
    launcher: list[str]
    report: TextIO
    deadline: float = 0.0  # of the part under way, by time.monotonic
    verdicts: list[tuple[str, str]] = field(default_factory=list)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @functools.cached_property
    def cards(self) -> int:
        """Those that the executables see. If the driver cannot say, they report why."""
        outcome = self.run(*self.launcher, sys.executable, "-c", COUNT_CARDS)
        return 1 if outcome.problem else max(1, int(outcome.output.split()[-1]))

    def run(
        self, *command: object, share: float = 1.0, environment: Mapping[str, str] | None = None
    ) -> Outcome:
        """End the command and its children once it has had `share` of the time that is left."""
        seconds = share * self.seconds_left
        if seconds <= 0:
            return Outcome("", "no time was left")
        end = time.monotonic() + seconds
        # Unlike a pipe, a file never waits for a child that is stuck in the driver.
        with tempfile.TemporaryFile(dir=self.files) as log:
            try:
                process = subprocess.Popen(
                    [str(word) for word in command],
                    cwd=self.files,
                    env={**os.environ, **(environment or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                return Outcome("", f"cannot start: {error}")
            try:
                while process.poll() is None and time.monotonic() < min(end, self.deadline):
                    time.sleep(POLL_SECONDS)
                status = process.poll()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(2)
            log.seek(0)
            output = log.read().decode(errors="replace")
        if status is None:
            return Outcome(output, f"stopped after {seconds:.0f} s")
        return Outcome(output, f"ended with status {status}" if status else "")

    def run_program(self, program: Path | str, *flags: object, share: float = 1.0) -> Outcome:
        return self.run(*self.launcher, self.files / program, *flags, share=share)

    def write(self, text: str = "") -> None:
        """At once, so that a machine that dies leaves all that it had found."""
        print(text, flush=True)
        print(text, file=self.report, flush=True)

    def quote(self, text: str) -> None:
        lines = text.strip("\n").splitlines()
        if len(lines) > QUOTED_LINES:
            lines[QUOTED_LINES // 2 : -QUOTED_LINES // 2] = ["..."]
        if lines:
            self.write("\n".join(["", "```", *(line[:300] for line in lines), "```", ""]))

    def judge(self, verdict: str, subject: str, detail: str = "") -> None:
        """`verdict` is PASS, FAIL or SKIP."""
        self.verdicts.append((verdict, subject))
        self.write(f"- **{verdict}** {subject}" + (f": {detail}" if detail else ""))
