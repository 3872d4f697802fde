"""What the end-to-end tests share: running the tools, and folders that clean themselves up."""

import atexit
import functools
import json
import os
import random
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools/reference"))

BIN = Path(os.environ.get("EVE_BIN", ROOT / "build/bin"))
MODELS = ROOT / "models"
INPUTS = ROOT / "test/e2e/Inputs"
FIXTURES = INPUTS / "fixtures"
CHECKPOINTS = INPUTS / "checkpoints"
FIXTURE_VERSION = 1
# Only ends a test that hangs.
TIMEOUT_SECONDS = 600
# A path that is missing may be spelt as an id. Tests of the hub have mock_hub's variables instead.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=os.devnull)


def run(*command, status=0, **settings):
    """Run a command that must end with `status`."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        capture_output=True,
        text=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
        timeout=TIMEOUT_SECONDS,
        check=False,
        **settings,
    )
    if result.returncode != status:
        raise AssertionError(
            f"{shlex.join(words)}\nended with {result.returncode}, not {status}:\n"
            f"{result.stdout[-2000:]}{result.stderr[-2000:]}"
        )
    return result


def cpu_flags():
    return Path("/proc/cpuinfo").read_text().split()


def defines(**consts):
    return [f"-D{name}={value}" for name, value in consts.items()]


@functools.cache
def compiled(model, *flags, self_test=False):
    """An executable, which the tests of one file share."""
    folder = Path(tempfile.mkdtemp(prefix="eve-test-"))
    atexit.register(shutil.rmtree, folder)
    if not self_test:  # It takes as long to compile as a small model.
        flags = (*flags, "--no-self-test")
    run(BIN / "eve-compile", model, *flags, "-o", folder / model.stem)
    return folder / model.stem


def small_moe():
    """A model with every kind of kernel, whose step takes milliseconds."""
    sizes = defines(n_layer=2, n_embd=32, n_head=2, ffn_size=48, num_experts=4)
    batch = defines(vocab_size=256, block_size=32, batch_size=4)
    return compiled(MODELS / "eve_moe.dsl", *sizes, *batch)


def write_tokens(path, tokens):
    path.write_bytes(struct.pack(f"<{len(tokens)}H", *tokens))
    return path


def random_tokens(count, vocabulary):
    return random.Random(0).choices(range(vocabulary), k=count)


def read_lines(out):
    return [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]


def read_results(out):
    """The lines, without what depends on a clock."""
    timed = ("tokens_per_s", "tflops", "mfu", "time.")
    return [{k: v for k, v in line.items() if not k.startswith(timed)} for line in read_lines(out)]


def read_steps(out):
    return [line for line in read_lines(out) if "loss" in line]


def list_checkpoints(out):
    return sorted(path for path in out.glob("checkpoints/step-*") if not path.suffix)


def evaluate(program, weights, data, *flags):
    result = run(program, "eval", "--init-from", weights, "--data", data, "--json", *flags)
    return json.loads(result.stdout)["loss"]


class TestCase(unittest.TestCase):
    def build(self, model, *flags):
        """The words that start the compiled model."""
        return [compiled(model, *flags)]

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="eve-test-")))

    def assertSameBits(self, first, second):
        """Two runs logged the same numbers, and last saved the same weights and state."""
        keys = ("step", "loss", "lr", "grad_norm")
        logs = [
            [[line[key] for key in keys] for line in read_steps(out)] for out in (first, second)
        ]
        self.assertTrue(logs[0], "no step was logged")
        self.assertEqual(*logs)
        saved = [
            [
                path.read_bytes()
                for folder in (out, list_checkpoints(out)[-1])
                for path in sorted(folder.glob("*.safetensors"))
            ]
            for out in (first, second)
        ]
        self.assertTrue(saved[0], "nothing was saved")
        self.assertTrue(saved[0] == saved[1], "the saved tensors differ")
