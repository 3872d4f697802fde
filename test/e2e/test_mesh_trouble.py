"""What befalls one rank is decided by all."""

import resource
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from harness import list_checkpoints, random_tokens, read_steps, write_tokens
from jobs import Process, plain_variables, wait_until
from meshes import BLOCK, ROWS, Layout, MeshTestCase


class TroubleOnOneRank(MeshTestCase):
    """The test is the launcher, so that it can treat the two ranks differently."""

    LAYOUT = Layout(dp=2, zero=3)
    # No run reaches its end by itself, so no test depends on how fast it is.
    ENDLESS = ("--max-steps=1000000", "--grad-accum=2")

    def setUp(self):
        super().setUp()
        self.out = self.folder / "run"

    def start(self, *flags, folders=None):
        command = [self.LAYOUT.build()[0], "--data=data.bin", "--out=run", "--threads=1", *flags]
        ranks = []
        for variables, folder in zip(plain_variables(2), folders or [self.folder] * 2, strict=True):
            ranks.append(Process(command, variables, cwd=folder, stdout=subprocess.DEVNULL))
            self.addCleanup(ranks[-1].destroy)
        return ranks

    def wait_for(self, ranks, path):
        def is_written():
            self.assertIsNone(ranks[0].poll(), "the run ended by itself")
            return path.exists() and path.stat().st_size

        wait_until(is_written, f"{path} is written")

    def finish(self, ranks, status):
        """What rank 0 said."""
        first, _ = (rank.finish(status)[1] for rank in ranks)
        return first

    def check_resume(self, step):
        stop = f"--stop-at-step={step + 2}"
        self.train(self.LAYOUT, "--resume", stop, out=self.out)
        self.assertIn(f"after step {step} from", self.said.stdout)
        self.assertSameBits(self.out, self.train(self.LAYOUT, *self.ENDLESS, stop))

    def copy_data(self):
        other = self.folder / "other"
        other.mkdir()
        return Path(shutil.copy(self.data, other))

    def test_a_signal_makes_all_save_the_same_step(self):
        ranks = self.start(*self.ENDLESS)
        self.wait_for(ranks, self.out / "metrics.jsonl")
        ranks[1].terminate()
        self.finish(ranks, 128 + signal.SIGTERM)
        self.check_resume(read_steps(self.out)[-1]["step"])

    def test_a_write_that_fails_leaves_the_last_checkpoint(self):
        ranks = self.start(*self.ENDLESS, "--save-every=1", "--keep=0")
        self.wait_for(ranks, self.out / "checkpoints/step-00000001/checksums.txt")
        resource.prlimit(ranks[1].pid, resource.RLIMIT_FSIZE, (100, 100))
        said = self.finish(ranks, 1)
        last = int(list_checkpoints(self.out)[-1].name.removeprefix("step-"))
        self.assertRegex(said, f"saving step {last + 1}: rank 1: .*ulimit -f")
        self.assertEqual(list(self.out.glob("checkpoints/*.partial")), [])
        self.check_resume(last)

    def test_a_bad_token_stops_all_after_a_save(self):
        # Data of this size is only sampled before step 1. The file is sparse.
        step = 150
        with self.data.open("wb") as file:
            file.seek(2 * ((4 * step + 1) * ROWS * BLOCK + 3))
            file.write(struct.pack("<H", 999))
            file.truncate(1 << 27)
        said = self.finish(self.start(*self.ENDLESS, "--data-order=sequential"), 1)
        self.assertRegex(said, "rank 1: .*has id 999")
        self.assertEqual([path.name for path in list_checkpoints(self.out)], [f"step-{step:08}"])

    def test_a_folder_that_is_not_shared_is_found_before_the_first_step(self):
        said = self.finish(self.start(folders=[self.folder, self.copy_data().parent]), 1)
        self.assertIn("Choose an --out that all machines share", said)
        self.assertFalse((self.out / "metrics.jsonl").exists())

    def test_a_checkpoint_that_is_not_shared_is_not_taken_for_damaged(self):
        self.train(self.LAYOUT, "--stop-at-step=1", out=self.out)
        ranks = self.start("--resume", folders=[self.folder, self.copy_data().parent])
        self.assertIn("rank 1: cannot see the checkpoint", self.finish(ranks, 1))

    def test_other_data_is_refused(self):
        other = write_tokens(self.copy_data(), random_tokens(2000, 256))
        said = self.finish(self.start(folders=[self.folder, other.parent]), 1)
        self.assertIn("other tokens for rank 1", said)

    def test_empty_data_is_refused(self):
        self.data.write_bytes(b"")
        self.train(self.LAYOUT, status=1)
        self.assertEqual(self.said.stderr.count("error:"), 1)
