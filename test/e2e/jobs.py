"""Starts the ranks of a job as launchers do, and finds out what became of them."""

import contextlib
import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import harness
from harness import MODELS, TIMEOUT_SECONDS, compiled, defines

FOREVER = ("--max-steps", 10**7, "--save-every", 0)
_names = itertools.count()


def tiny_model(*flags, **changes):
    sizes = {"n_layer": 1, "n_embd": 16, "n_head": 2, "ffn_size": 32}
    batch = {"vocab_size": 256, "block_size": 8, "batch_size": 2}
    return compiled(MODELS / "llama.dsl", *defines(**sizes | batch | changes), *flags)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def read_stat(pid):
    """Its state, its parent and so on, or nothing if it has gone."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return []


def is_running(pid):
    return read_stat(pid)[:1] not in ([], ["Z"])


def count_threads(pid):
    return len(list(Path(f"/proc/{pid}/task").iterdir()))


def find_children(parent):
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return sorted(pid for pid in pids if read_stat(pid)[1:2] == [str(parent)])


def plain_variables(size):
    """Gives each rank's variables in a new job on this machine."""
    job = {"WORLD_SIZE": size, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 29500}
    job["EVE_JOB_ID"] = f"{os.getpid()}-{next(_names)}"
    return [job | {"RANK": rank} for rank in range(size)]


class Process(subprocess.Popen):
    def __init__(self, words, variables, **settings):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__(
            [str(word) for word in words],
            env=environment,
            text=True,
            start_new_session=True,
            **pipes | settings,
        )

    def finish(self, status):
        """Its output and its errors."""
        output, errors = self.communicate(timeout=TIMEOUT_SECONDS)
        assert self.returncode == status, f"ended with {self.returncode}, not {status}:\n{errors}"
        return output, errors

    def destroy(self):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.__exit__(None, None, None)


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.data = harness.write_tokens(self.folder / "data.bin", harness.random_tokens(999, 256))
        self.out = self.folder / "run"

    def train(self, *flags, out=None, program=None):
        """The words of a short run."""
        common = ["--data", self.data, "--max-steps", 4, "--warmup-steps", 1, "--threads=1"]
        quiet = ["--log-every", 10**7]
        return [program or tiny_model(), *common, *quiet, "--out", out or self.out, *flags]

    def start(self, words, variables=None, **settings):
        process = Process(words, variables or {}, **settings)
        self.addCleanup(process.destroy)
        return process

    def start_ranks(self, size, *flags):
        return [self.start(self.train(*flags), own) for own in plain_variables(size)]

    def wait_for_steps(self, *processes):
        """Until the run has logged more."""
        log = self.out / "metrics.jsonl"
        before = log.stat().st_size if log.exists() else 0

        def has_stepped():
            for process in processes:
                assert process.poll() is None, process.communicate()[1]
            return log.exists() and log.stat().st_size > before

        wait_until(has_stepped, "a step is logged")
