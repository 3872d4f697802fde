"""Documents of any source become batches: on several ranks, from the hub, or prepared once."""

import gzip
import json
import os
import random
import re
import struct
import subprocess
import unittest
from pathlib import Path

from harness import BIN, INPUTS, ROOT, TestCase, compiled, evaluate, read_steps, run, small_moe
from mock_hub import MockHub

STEP_TOKENS = 4 * 32


def make_documents(count, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices("abcdefé", k=draw.choice((8, 40)))) for _ in range(count)]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_records(documents):
    return as_lines({"text": document} for document in documents)


def as_tokens(documents):
    """What the tokenizer `bytes` makes of them."""
    ids = "\0".join(documents).encode()
    return struct.pack(f"<{len(ids)}H", *ids)


class StreamTestCase(TestCase):
    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def train(self, name, *flags, program=None, **settings):
        self.said = run(program or small_moe(), "--out", self.folder / name, *flags, **settings)
        return self.folder / name


class Ranks(StreamTestCase):
    def assertSameLosses(self, first, second):
        self.assertTrue(read_steps(first))
        for one, other in zip(read_steps(first), read_steps(second), strict=True):
            self.assertAlmostEqual(one["loss"], other["loss"], delta=2e-5)

    def test_a_resume_on_other_ranks_loses_and_repeats_nothing(self):
        data = self.write("a.jsonl", as_records(make_documents(400)))
        flags = ["--data", data, "--data-lanes=4", f"--batch-tokens={6 * STEP_TOKENS}"]
        whole = self.train("whole", *flags, "--epochs=2")
        self.assertIn("The data repeats, reshuffled", self.said.stdout)
        self.train("parts", *flags, "--epochs=2", "--nproc=2", "--stop-at-step=5")
        self.train("parts", "--resume", "--nproc=3", "--stop-at-step=17")
        self.assertSameLosses(whole, self.train("parts", "--resume"))

    def test_five_batches_of_one_file_on_two_ranks(self):
        data = self.write("a.gz", gzip.compress(random.Random(0).randbytes(321).hex().encode()))
        flags = ["--data", data, "--val-data", data, "--max-steps=8"]
        alone = self.train("alone", *flags, "--grad-accum=2")
        self.assertSameLosses(alone, self.train("pair", *flags, "--grad-accum=1", "--nproc=2"))
        losses = [evaluate(small_moe(), alone, data, f"--nproc={ranks}") for ranks in (1, 2)]
        self.assertAlmostEqual(*losses, delta=1e-5)

    def test_a_bad_record_that_one_rank_meets_stops_both_or_is_told_of(self):
        # The check before step 1 does not reach the second file.
        self.write("data/a.gz", gzip.compress(as_records(["ab " * 100] * 9000)))
        self.write("data/b.gz", gzip.compress(as_records(make_documents(30)) + b'{"text": }\n'))
        flags = ["--data", self.folder / "data", "--nproc=2", "--data-lanes=2", "--max-steps=12"]
        flags += ["--shuffle-buffer=2"]
        ranks = set()
        for seed in 0, 3:
            self.train(f"parts{seed}", *flags, f"--seed={seed}", status=1)
            self.assertRegex(self.said.stderr, r"(?s)stopping after step [1-9].*b\.gz:31")
            ranks.add("rank 1:" in self.said.stderr)
            parts = self.train(f"parts{seed}", "--resume", "--nproc=2", "--skip-bad-records")
            self.assertEqual(len(re.findall(r"skipping .*b\.gz:31", self.said.stderr)), 1)
            whole = self.train(f"whole{seed}", *flags, f"--seed={seed}", "--skip-bad-records")
            self.assertSameBits(whole, parts)
        self.assertEqual(len(ranks), 2, "each rank must meet it under one of the seeds")

    def test_blank_documents_end_all_ranks(self):
        data = self.write("blank.jsonl", as_records(["", " \n"]))
        self.train("run", "--data", data, "--nproc=2", status=1)
        self.assertRegex(self.said.stderr, r"blank\.jsonl .*only blank documents")


class Hub(StreamTestCase):
    def setUp(self):
        super().setUp()
        self.hub = self.enterContext(MockHub(self.folder))

    def test_a_data_set_trains_as_its_files_do_and_keeps_its_commit(self):
        files = {
            f"data/{split}-0000{part}-of-00002.jsonl.gz": gzip.compress(
                as_records(make_documents(30, f"{split} {part}"))
            )
            for split in ("train", "validation")
            for part in range(2)
        }
        self.hub.publish("datasets/acme/web", files)
        for name, content in files.items():
            self.write(name, content)
        local = ["--data", self.folder / "data/train*", "--val-data", self.folder / "data/val*"]
        expected = self.train("local", *local, "--max-steps=30")

        flags = ["--data=acme/web", "--val-data=acme/web", "--max-steps=30", "--resume"]
        self.train("hub", *flags, "--stop-at-step=7", env=self.hub.environment())
        self.hub.publish("datasets/acme/web", dict.fromkeys(files, gzip.compress(b"other" * 99)))
        self.assertSameBits(expected, self.train("hub", *flags, env=self.hub.environment()))

    def test_parquet_trains_as_its_rows_do_and_resumes(self):
        table = ROOT / "test/runtime/documents/fixtures/pages-v2.parquet"
        words = [
            BIN / "eve-data",
            "prepare",
            table,
            "--tokenizer=bytes",
            "-o",
            self.folder / "a.bin",
        ]
        if b"Apache Arrow" in subprocess.run(words, capture_output=True, check=False).stderr:
            self.skipTest("Apache Arrow is not installed")
        texts = [f"é{n % 3 if n < 20 else n}" for n in range(120) if n % 9 not in (4, 7)]
        self.assertEqual((self.folder / "a.bin").read_bytes(), as_tokens(texts))

        self.hub.publish("datasets/acme/table", {"train.parquet": table.read_bytes()})
        flags = ["--data=acme/table", "--max-steps=9", "--val-split=0.2", "--shuffle-buffer=7"]
        whole = self.train("whole", *flags, env=self.hub.environment())
        self.train("parts", *flags, "--stop-at-step=4", env=self.hub.environment())
        self.assertSameBits(whole, self.train("parts", "--resume", env=self.hub.environment()))

    def test_token_files_are_streamed(self):
        shards = {f"train-{part}.bin": as_tokens(make_documents(20, part)) for part in range(2)}
        self.hub.publish("datasets/acme/ids", shards)
        flags = ["--data-order=sequential", "--max-steps=12"]
        local = self.train("local", "--data", *map(self.write, shards, shards.values()), *flags)
        self.train("hub", "--data=acme/ids/*.bin", *flags, env=self.hub.environment())
        self.assertSameBits(local, self.folder / "hub")

    def test_rows_come_from_compressed_files_globs_and_the_hub(self):
        program = compiled(INPUTS / "dialogue.dsl")
        lines = as_lines({"q": [n], "a": [n] * n} for n in range(11))
        self.hub.publish("datasets/acme/talk", {"train.jsonl": lines})
        expected = self.train("plain", "--data", self.write("a.jsonl", lines), program=program)
        self.write("packed/a.jsonl.gz", gzip.compress(lines))
        for name, data in (("glob", self.folder / "*/*.gz"), ("hub", "acme/talk")):
            out = self.train(name, "--data", data, program=program, env=self.hub.environment())
            self.assertSameBits(expected, out)


class Preparing(StreamTestCase):
    def prepare(self, name, *words, tokenizer="bytes", status=0):
        out = self.folder / name
        command = [BIN / "eve-data", "prepare", *words, "--tokenizer", tokenizer, "-o", out]
        self.said = run(*command, status=status)
        return out

    def test_a_prepared_file_trains_as_its_source_does(self):
        documents = make_documents(60)
        self.write("corpus/a.jsonl.gz", gzip.compress(as_records(documents[:-1])))
        self.write("corpus/b.txt", documents[-1].encode())
        raw = self.prepare("train.bin", self.folder / "corpus")
        self.assertEqual(raw.read_bytes(), as_tokens(documents))
        shard = self.prepare("train.tokens", self.folder / "corpus")
        header = struct.pack("<3i", 20240520, 1, raw.stat().st_size // 2).ljust(1024, b"\0")
        self.assertEqual(shard.read_bytes(), header + raw.read_bytes())
        flags = ["--data-order=sequential", "--epochs=1.5", "--val-split=0.1"]
        source = self.train("source", "--data", self.folder / "corpus", *flags)
        self.assertSameBits(source, self.train("shard", "--data", shard, *flags))

    def test_a_failure_leaves_the_file_as_it_was(self):
        out = self.write("train.bin", b"ab")
        self.prepare(out, self.write("a.jsonl", as_records(["a"]) + b'{"text": 1}\n'), status=1)
        self.assertIn("a.jsonl:2", self.said.stderr)
        self.assertEqual([path.read_bytes() for path in self.folder.glob("train*")], [b"ab"])

    @unittest.skipUnless(os.environ.get("EVE_TEST_DATA"), "EVE_TEST_DATA is not set")
    def test_a_real_text_has_its_known_number_of_tokens(self):
        data = Path(os.environ["EVE_TEST_DATA"])
        text, tokenizer = data / "text/tinyshakespeare.txt", data / "tokenizers/gpt2"
        one, two = (
            self.prepare(f"{n}.bin", text, f"--threads={n}", tokenizer=tokenizer).read_bytes()
            for n in (1, 2)
        )
        self.assertEqual(len(one), 2 * 338_025)
        self.assertTrue(one == two)


class Memory(StreamTestCase):
    def measure_peak(self, data, *flags):
        """In MiB, of a run."""
        words = [small_moe(), "--data", data, "--out", data.with_suffix(".run"), *flags]
        quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        _, status, usage = os.wait4(os.posix_spawn(words[0], words, {}, file_actions=quiet), 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss / 1024

    def test_one_huge_compressed_text_is_not_held(self):
        mebibyte = gzip.compress(b"a few words of text\n" * (2**20 // 20))
        data = self.write("huge.gz", mebibyte * 200)
        # Counting the steps of an epoch reads all of it.
        self.assertLess(self.measure_peak(data, "--epochs=1", "--stop-at-step=2"), 100)
