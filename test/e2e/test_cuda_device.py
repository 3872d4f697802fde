"""A CUDA executable on the simulated card: how it starts, steps and stops."""

import ctypes
import json
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import (
    BIN,
    INPUTS,
    TIMEOUT_SECONDS,
    TestCase,
    compiled,
    list_checkpoints,
    random_tokens,
    read_results,
    read_steps,
    run,
    write_tokens,
)

SIM = BIN / "eve-sim"
STUB = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64/stubs/libcuda.so")
REAL_CUBLAS_12 = [
    *Path("/usr/local").glob("cuda*/lib64/libcublasLt.so.12"),
    *Path("/usr/local").glob("lib/python3*/*-packages/nvidia/cublas"),
    *Path("/usr").glob("lib/python3*/*-packages/nvidia/cublas"),
]


def has_driver():
    """Unlike ctypes.util.find_library, this is not fooled by a stub on the linker's path."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


class CudaCase(TestCase):
    def setUp(self):
        super().setUp()
        self.program = compiled(INPUTS / "small_noisy.dsl", "--target=cuda")
        self.data = write_tokens(self.folder / "data.bin", random_tokens(200, 7))

    def command(self, name, *flags):
        return self.program, "--data", self.data, "--out", self.folder / name, *flags

    def train(self, name, *flags, sim=(), status=0):
        run(SIM, *sim, *self.command(name, *flags), status=status)
        return self.folder / name


class Starting(CudaCase):
    def assertRefused(self, launcher, *phrases, **environment):
        errors = run(*launcher, *self.command("run"), status=1, env=os.environ | environment).stderr
        self.assertEqual(errors.count("\n"), 1, errors)
        for phrase in phrases:
            self.assertIn(phrase, errors)
        self.assertFalse((self.folder / "run").exists())

    def test_info_and_help_need_no_driver(self):
        self.assertIn("cuda", run(self.program, "info").stdout)
        self.assertIn("--graphs", run(self.program, "--help").stdout)

    @unittest.skipIf(has_driver(), "this machine has a driver")
    def test_no_driver(self):
        self.assertRefused([], "needs an NVIDIA driver", "--target cpu", LD_LIBRARY_PATH="")

    @unittest.skipUnless(STUB.exists(), "no CUDA toolkit was found")
    def test_the_stub_driver(self):
        (self.folder / "libcuda.so.1").symlink_to(STUB)
        self.assertRefused([], "stub", "LD_LIBRARY_PATH", LD_LIBRARY_PATH=str(self.folder))

    def test_what_else_a_machine_can_lack(self):
        for flag, *phrases in (
            ("--driver=11.8", "CUDA 11.8", "install NVIDIA driver 525"),
            ("--card=none", "no card", "CUDA_VISIBLE_DEVICES"),
            ("--card=sm_75", "T4 is too old", "sm_80 or later"),
            ("--memory=64MiB", "not enough memory on", "other processes"),
        ):
            with self.subTest(flag):
                self.assertRefused([SIM, flag], *phrases)
        missing = str(self.folder / "libcublasLt.so")
        self.assertRefused([SIM], missing, "correct or unset", EVE_CUBLASLT_FILE=missing)

    def test_a_driver_for_cuda_12(self):
        self.train("run", "--max-steps=1", sim=["--driver=12.0"])

    @unittest.skipIf(REAL_CUBLAS_12, "this machine has a cuBLASLt 12 that may be new enough")
    def test_a_library_too_old_for_the_card_is_passed_over(self):
        # The double of version 12 is as old as the driver.
        machine = [SIM, "--card=sm_120", "--driver=12.4"]
        places = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PATH", "HOME")
        alone = dict.fromkeys((*places, "LD_LIBRARY_PATH"), "")
        self.assertRefused(machine, "sm_120 needs cuBLASLt 12.8", "is 12.4", "pip install", **alone)

        newer = self.folder / "toolkit/lib64/libcublasLt.so.12"
        newer.parent.mkdir(parents=True)
        newer.symlink_to(BIN.parent / "lib/eve/sim/libcublasLt.so.13")
        # It is chosen, and then finds the driver too old for itself.
        self.assertRefused(machine, f"cublasLtCreate of {newer}", CUDA_HOME=str(newer.parents[1]))


class Stepping(CudaCase):
    FLAGS = ("--max-steps=7", "--grad-accum=2", "--val-split=0.1", "--val-every=5")

    def test_running_ahead_and_graphs_change_nothing(self):
        plain = self.train("plain", *self.FLAGS, "--save-every=1", "--graphs=false")
        ahead = self.train("ahead", *self.FLAGS)
        self.assertSameBits(plain, ahead)
        self.assertEqual(read_results(plain), read_results(ahead))

        stopped = self.train("stopped", *self.FLAGS, "--stop-at-step=4")
        self.assertEqual(len(read_steps(stopped)), 4)
        self.assertSameBits(plain, self.train("stopped", "--resume"))

    def test_a_steady_step_allocates_nothing_and_waits_only_for_the_one_before(self):
        profile = self.folder / "profile.json"
        self.train("run", "--max-steps=8", "--grad-accum=2", sim=["--profile-json", profile])
        calls = [call["kind"] for call in json.loads(profile.read_text())["timeline"]]
        graphs = [index for index, kind in enumerate(calls) if kind == "graph_launch"]
        # From the first micro-step of step 5 to the update of step 8.
        steady = [kind for kind in calls[graphs[-20] : graphs[-1] + 1] if kind != "copy"]
        step = ["graph_launch"] * 5  # Forward and backward twice, and the update.
        self.assertEqual(steady, [*step, "wait"] * 3 + step)
        # Step 7 is still to be fetched when step 8 has been started, and then step 8.
        self.assertEqual([k for k in calls[graphs[-1] + 1 :] if k != "copy"][:2], ["wait"] * 2)
        self.assertEqual(calls[: graphs[4]].count("wait"), 1)

    def test_a_signal_saves_the_last_step_that_was_logged(self):
        out, flags = self.folder / "run", ("--max-steps=100000", "--grad-accum=2")
        with subprocess.Popen(
            [SIM, *self.command("run", *flags)], stdout=subprocess.PIPE
        ) as process:
            self.addCleanup(process.kill)
            log, end = out / "metrics.jsonl", time.monotonic() + TIMEOUT_SECONDS
            while not log.exists() or log.read_text().count("\n") < 3:
                self.assertTrue(process.poll() is None and time.monotonic() < end)
                time.sleep(0.01)
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)
        steps = len(read_steps(out))
        self.assertEqual([path.name for path in list_checkpoints(out)], [f"step-{steps:08}"])
        stop = f"--stop-at-step={steps + 2}"
        self.assertSameBits(self.train("whole", *flags, stop), self.train("run", "--resume", stop))

    def test_endless_skips_end_the_run_at_the_same_step_as_on_the_cpu(self):
        out = self.train("run", "--max-steps=50", "--gain=1e38", status=1)
        self.assertEqual([line["skipped"] for line in read_steps(out)], [True] * 11)
