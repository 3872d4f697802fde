"""The commands of docs/scripts.md run, at a small size, on their scripts' kinds of data."""

import ctypes
import gzip
import json
import math
import random
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from harness import (
    BIN,
    CHECKPOINTS,
    INPUTS,
    MODELS,
    ROOT,
    TestCase,
    list_checkpoints,
    random_tokens,
    read_lines,
    read_steps,
    run,
    write_tokens,
)
from comparison import Answer, judge
from mock_hub import MockHub
from recorded import Fixture
from weights import floats, read_published, read_raw, write_raw

PARQUET = ROOT / "test/runtime/documents/fixtures/pages-v1.parquet"
SMALL = ["--block_size=8", "--batch_size=2", "--threads=1"]
NARROW = ["--n_layer=1", "--n_embd=16", "--n_head=2", "--ffn_size=12"]


def read_commands(heading):
    """The words after `eve-run`, for each of its commands in a section."""
    page = (ROOT / "docs/scripts.md").read_text().replace("\\\n", " ")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [shlex.split(line) for line in re.findall(r"^eve-run (.*)", section, re.MULTILINE)]


def make_texts(count, seed=0):
    dice = random.Random(seed)
    return [" ".join(dice.choices(["a", "bad", "cab", "dead", "face"], k=9)) for _ in range(count)]


def format_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def compress_zstd(data):
    room = ctypes.create_string_buffer(len(data) + 1024)
    sizes = [ctypes.c_size_t(len(each)) for each in (room, data)]
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, sizes[0], data, sizes[1], 3)
    return room.raw[:size]


def make_tokenizer(symbols):
    """The files of a byte-level tokenizer with one merge."""
    vocabulary = {token: index for index, token in enumerate([*symbols, "ad", "<|endoftext|>"])}
    return {"vocab.json": json.dumps(vocabulary), "merges.txt": "#version: 0.2\na d\n"}


def list_byte_symbols():
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [chr(code) for code in [*plain, *range(256, 256 + 68)]]


def read_folder(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Scripts(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cache = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="eve-test-"))

    def setUp(self):
        super().setUp()
        self.hub = self.enterContext(MockHub(self.folder))
        self.hub.publish("openai-community/gpt2", make_tokenizer(list_byte_symbols()))
        self.home = self.folder / "home"
        self.home.mkdir()
        (self.home / "models").symlink_to(MODELS)

    def eve_run(self, *words, cwd=None):
        variables = self.hub.environment(EVE_CACHE=self.cache, CUDA_VISIBLE_DEVICES="")
        return run(BIN / "eve-run", *words, cwd=cwd or self.home, env=variables)

    def check(self, words, out, export, resume=("--resume",)):
        """A run of 4 steps that stops and goes on is the one that never stopped."""
        unbroken = Path(shutil.copytree(self.home, self.folder / "unbroken", symlinks=True))
        self.whole = self.eve_run(*words, cwd=unbroken)
        self.eve_run(*words, "--stop-at-step=2")
        self.assertEqual(len(read_steps(self.home / out)), 2)
        self.assertFalse((self.home / export).exists(), "an unfinished run was exported")
        self.assertIn("Resuming after step 2", self.eve_run(*words, *resume).stdout)
        self.assertSameBits(unbroken / out, self.home / out)
        steps = read_steps(self.home / out)
        self.assertEqual([step["step"] for step in steps], [1, 2, 3, 4])
        exported = [
            read_raw(*(top / export).glob("*.safetensors")) for top in (unbroken, self.home)
        ]
        self.assertTrue(exported[0] and exported[0] == exported[1], "the exports differ")
        self.record = json.loads((self.home / out / "run.json").read_text())
        return steps, exported[0]

    def assertRates(self, steps, rates):
        for step, rate in zip(steps, rates, strict=True):
            self.assertAlmostEqual(step["lr"], rate, delta=1e-6 * max(rates))

    def test_eve(self):
        for name, subset, split, pattern in (
            ("HuggingFaceFW/fineweb-edu", "sample-10BT", "train", "sample/10BT/*"),
            ("Salesforce/wikitext", "wikitext-2-raw-v1", "validation", "raw/validation-*"),
        ):
            card = f"---\nconfigs:\n- config_name: {subset}\n  data_files:\n"
            card += f"  - split: {split}\n    path: {pattern}\n---\n"
            files = {"README.md": card, pattern.replace("*", "0.parquet"): PARQUET}
            self.hub.publish(f"datasets/{name}", files)
        (words,) = read_commands("Eve-2-MoE")
        words += [*SMALL, *NARROW, "--num_experts=3", "--vocab_size=258", "--max_steps=4"]
        words += ["--learning_rate=0.03", "--warmup_steps=2", "--val-tokens=64", "--grad_clip=0"]
        steps, tensors = self.check([*words, "--use_checkpointing"], "checkpoints", "model_final")
        self.assertRates(steps, [0.01, 0.02, 0.03, 0.03 * 0.55])
        self.assertEqual(self.record["flags"]["compiled-with"], "--recompute=layers")
        self.assertIn("val_loss", read_lines(self.home / "checkpoints")[-1])
        self.assertEqual(tensors["lm_head.weight"], tensors["transformer.wte.weight"])
        config = json.loads((self.home / "model_final/config.json").read_text())
        self.assertEqual((config["num_experts"], config["expert_intermediate_size"]), (3, 12))

    def test_eve_goes_on_from_the_scripts_checkpoint(self):
        saved = INPUTS / "scripts/experts"
        problem = json.loads((saved / "problem.json").read_text())
        (self.home / "checkpoints").mkdir()
        shutil.copy(saved / problem["file"], self.home / "checkpoints/latest.pt")
        words = ["models/eve_moe.dsl", "--data", saved / "data.bin", *problem["flags"]]
        words += [f"--{name}={value}" for name, value in problem["consts"].items()]
        words += [f"--grad-accum={problem['batches']}", "--checkpoint_dir=checkpoints"]
        self.eve_run(*words, "--resume", "checkpoints/latest.pt")
        answer = Answer(saved / "init.safetensors", saved)
        self.assertTrue(*judge(answer, self.home / "checkpoints"))

    def test_llama(self):
        published = read_published("llama")
        weights = {f"llm.{name}": tensor for name, tensor in published.items()}
        files = {
            "transformer/config.json": CHECKPOINTS / "llama/config.json",
            "transformer/model.safetensors": write_raw(self.folder / "weights", weights),
        }
        self.hub.publish("thuml/ivideogpt-oxe-64-act-free", files)
        (self.home / "data").mkdir()
        write_tokens(self.home / "data/train.bin", random_tokens(999, 258))
        write_tokens(self.home / "data/val.bin", random_tokens(99, 258))
        (words,) = read_commands("Llama warm start")
        words += ["--nproc=2", "--threads=1", "--seq_len=8", "--micro_bs=2", "--vocab_size=258"]
        words += ["--tokens=256", "--batch_tokens=64", "--warmup_steps=-1", "--ckpt_every=1"]
        steps, tensors = self.check([*words, "--extra_layers=1"], "runs/a", "hf/a", resume=())
        self.assertRates(steps, [1e-4, 2e-4, 3e-4, 4e-4])
        self.assertEqual(steps[-1]["tokens"], 256)
        self.assertEqual(read_lines(self.home / "runs/a")[0]["step"], 0)
        self.assertEqual(len(list_checkpoints(self.home / "runs/a")), 1)
        self.assertEqual({dtype for dtype, _, _ in tensors.values()}, {"BF16"})
        self.assertEqual([name for name in tensors if "lora" in name], [])
        self.assertIn("model.layers.2.mlp.up_proj.weight", tensors)
        self.assertLessEqual(
            {"config.json", "tokenizer.json"}, set(read_folder(self.home / "hf/a"))
        )

    def test_olmoe(self):
        files = read_folder(CHECKPOINTS / "olmoe") | make_tokenizer("abcdef\u0120")
        self.hub.publish("allenai/OLMoE-1B-7B-0924", files)
        shards = {
            f"global-shard_01_of_10/local-shard_0_of_10/shard_0000000{n}_processed.jsonl.zst": (
                compress_zstd(format_lines({"text": text} for text in ["", *make_texts(20, n)]))
            )
            for n in range(2)
        }
        self.hub.publish("datasets/mlfoundations/dclm-baseline-1.0", shards)
        (words,) = read_commands("OLMoE adapters")
        words += ["--max_seq_length=8", "--per_device_train_batch_size=2", "--threads=1"]
        words += ["--max_steps=4", "--adapter_size=3", "--gradient_accumulation_steps=2"]
        words += ["--learning_rate=0.02", "--warmup_steps=2", "--streaming_buffer_size=5"]
        steps, tensors = self.check([*words, "--adam_epsilon=1e-6"], "out", "out/final-model")
        self.assertRates(steps, [0, 0.01, 0.02, 0.01])
        self.assertEqual(self.record["precision"], "bf16")
        self.assertEqual(float(self.record["flags"]["option.adam_eps"]), 1e-6)
        self.assertEqual([name for name in tensors if "_adapter." not in name], [])

    def write_text_model(self, folder):
        tensors = read_raw(Fixture("rwkv7_tts").initial)
        tensors = {name[4:]: tensor for name, tensor in tensors.items() if name.startswith("llm.")}
        del tensors["lm_head.bias"]
        table = floats([257, 12], (math.sin(index) for index in range(257 * 12)))
        tensors |= {"model.embeddings.weight": table, "lm_head.weight": table}
        folder.mkdir()
        write_raw(folder / "model.safetensors", tensors)
        config = {"num_hidden_layers": 2, "hidden_size": 12, "head_dim": 6, "vocab_size": 257}
        config |= {"decay_low_rank_dim": 7, "a_low_rank_dim": 6, "v_low_rank_dim": 5}
        config |= {"gate_low_rank_dim": 9, "intermediate_size": 11}
        (folder / "config.json").write_text(json.dumps(config))
        lines = (f"{byte + 1} {bytes([byte])!r} 1\n" for byte in range(256))
        (folder / "rwkv_vocab_v20230424.txt").write_text("".join(lines))

    def test_speech(self):
        self.write_text_model(self.home / "rwkv7-2.9B-world")
        for part in ("en/1", "en/2", "zh"):
            (self.home / "corpus" / part).mkdir(parents=True)
        for part, count in (("en/1", 3), ("en/2", 3), ("zh", 2)):
            # As bytes the marker would make a row too long, and the end of its speech be lost.
            row = {"text": "hi[vocalized-noise]", "tts_speech_tokens": [count, 2, 3]}
            row |= {"prompt_text": "a", "llm_prompt_speech_token": [4]}
            (self.home / "corpus" / part / "rows.jsonl").write_bytes(format_lines([row] * count))
        (words,) = read_commands("RWKV-7 speech")
        words += ["--nproc=2", "--threads=1", "--per_device_train_batch_size=2", "--max_length=12"]
        words += ["--vocab_size=280", "--speech_token_size=9", "--num_epochs=2"]
        words += ["--learning_rate=0.01", "--learning_rate_final=0.002", "--warmup_steps=2"]
        steps, tensors = self.check([*words, "--drop_prompt_ratio=1"], "out", "out/final")
        self.assertRates(steps, [0, 0.005, 0.01, 0.006])
        self.assertTrue(all("accuracy" in step for step in steps))
        self.assertEqual(self.record["zero"], 3)
        self.assertEqual(tensors["llm.model.embeddings.weight"][1], [280, 12])
        self.assertEqual(tensors["llm.lm_head.bias"][1], [10])

    def test_palm_on_random_ids(self):
        words, _ = read_commands("PaLM")
        result = self.eve_run(*words, *SMALL, *NARROW, "--vocab_size=50", "--head_size=4")
        self.assertIn("dp=2, tp=2, ZeRO 3", result.stdout)
        steps = read_steps(self.home / "runs/palm")
        self.assertEqual(len(steps), 10)
        self.assertLessEqual({"loss_scale", "tflops"}, set(steps[-1]))
        self.assertEqual(list(self.home.glob("runs/**/*.safetensors")), [])

    def test_palm_on_bytes(self):
        (self.home / "enwik8.gz").write_bytes(gzip.compress("\n".join(make_texts(99)).encode()))
        _, words = read_commands("PaLM")
        words += [*SMALL, *NARROW, "--head_size=4", "--max_steps=4"]
        steps, tensors = self.check(words, "runs/enwik8", "palm-enwik8")
        self.assertRates(steps, [2e-4] * 4)
        self.assertEqual(tensors["net.0.weight"][1], [256, 16])
        self.assertIn("val_loss", read_lines(self.home / "runs/enwik8")[-1])
        self.assertIn("A sample:", self.whole.stdout)
