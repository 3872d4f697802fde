"""A run on a streamed source goes on bit for bit, however it was stopped."""

import gzip
import json
import sys

from harness import INPUTS, ROOT, compiled, read_results, read_steps
from hubs import HubTestCase
from test_streams import as_records, make_documents

sys.path.insert(0, str(ROOT / "tools/dev"))
import kills


def pack(count, seed=0):
    return gzip.compress(as_records(make_documents(count, seed)))


class Streams(HubTestCase):
    def setUp(self):
        super().setUp()
        self.program = compiled(INPUTS / "dropout.dsl", "--precision=fp16")
        self.out, self.whole = self.folder / "run", self.folder / "whole"

    def train(self, *flags, out="run", **settings):
        return self.call(self.program, "--threads=1", "--out", out, *flags, **settings)

    def test_with_dropout_shuffling_packing_and_a_loss_scale_in_every_epoch(self):
        (self.folder / "a.jsonl.gz").write_bytes(pack(25))
        flags = ("--data=a.jsonl.gz", "--shuffle-buffer=8", "--max-steps=16", "--lr=0.01")
        flags += ("--loss-scale-start=1e6", "--loss-scale-window=2")
        self.assertIn("The data repeats", self.train(*flags, out="whole").stdout)
        self.assertGreater(len({step["loss_scale"] for step in read_steps(self.whole)}), 2)
        for step in (1, 4, 5, 6, 11, 13, 16):
            self.train(*flags, "--resume", f"--stop-at-step={step}")
        self.assertSameBits(self.out, self.whole)
        self.assertEqual(read_results(self.out), read_results(self.whole))

    def test_after_kills_at_random_moments(self):
        kills.check(self.folder, kills=10, seed=0)

    def test_another_commit_or_tokenizer_is_named(self):
        first = self.hub.publish("datasets/acme/web", {"train.jsonl.gz": pack(50)})
        second = self.hub.publish("datasets/acme/web", {"train.jsonl.gz": pack(50, 1)}, "new")
        vocabulary = {letter: number for number, letter in enumerate(["<|endoftext|>", *"abcdefĠ"])}
        (tokenizer := self.folder / "tokenizer").mkdir()
        (tokenizer / "vocab.json").write_text(json.dumps(vocabulary | {"ab": 8}))
        (tokenizer / "merges.txt").write_text("#version: 0.2\na b\n")
        flags = ("--data=acme/web", "--tokenizer", tokenizer, "--resume")
        self.train(*flags, "--stop-at-step=2")

        said = self.train("--resume", "--data=acme/web@new", status=1).stderr
        self.assertRegex(said, f"{second}.* holds other tokens.*{first}")
        (tokenizer / "vocab.json").write_text(json.dumps(vocabulary | {"ab": 9}))
        self.assertIn("--tokenizer gives other ids", self.train(*flags, status=1).stderr)
        self.train("--resume", "--stop-at-step=3")  # With the run's own copy.
