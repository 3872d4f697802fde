"""Compiled models with a real tokenizer: in rows, on several ranks, and from the hub."""

import json
import shutil

from harness import BIN, INPUTS, MODELS, ROOT, TestCase, compiled, defines, read_steps, run
from mock_hub import MockHub

SAMPLES = ROOT / "test/runtime/tokenizer/fixtures"
TOKENIZER = SAMPLES / "prepend.json"
TEXT = json.loads((SAMPLES / "text.json").read_text())["text"]
# Those of the `tokenizers` library.
IDS = json.loads((SAMPLES / "prepend.answers.json").read_text())["ids"]
VOCABULARY = 500


def tiny():
    sizes = defines(n_layer=1, n_embd=16, n_head=1, block_size=16, batch_size=2)
    return compiled(MODELS / "tiny.dsl", *sizes, *defines(vocab_size=VOCABULARY))


class Tokenizers(TestCase):
    def test_the_tool_reads_a_file(self):
        path = self.folder / "text.txt"
        path.write_bytes(TEXT.encode())
        printed = run(BIN / "eve-data", "ids", path, "--tokenizer", TOKENIZER).stdout
        self.assertEqual(printed, "".join(f"{id}\n" for id in IDS))

    def test_text_fields_of_rows(self):
        program = compiled(INPUTS / "dialogue.dsl", *defines(as_text=1, words=VOCABULARY))
        data, out = self.folder / "data.jsonl", self.folder / "run"
        records = [{"q": "[sigh]", "a": "the model é"}, {"q": "[cough]", "a": "HELLO"}]
        data.write_text("".join(json.dumps(record) + "\n" for record in records))
        tokenizer = shutil.copy(TOKENIZER, self.folder / "tokenizer.json")
        flags = ["--tokenizer", tokenizer, "--add-tokens", "[sigh]", "[cough]"]
        run(program, "--data", data, "--out", out, *flags, "--max-steps=500", "--grad-accum=2")
        tokenizer.unlink()
        # With its separate questions, each one token, the model learns both answers by heart.
        for record in records:
            answer = run(
                program, "generate", "--init-from", out, "--top-k=1", "--prompt", record["q"]
            )
            self.assertEqual(answer.stdout, record["a"] + "\n")

    def test_one_id_serves_for_weights_and_tokenizer_on_two_ranks(self):
        data = self.folder / "book.txt"
        data.write_text("the model of the model and the é\n" * 100)
        base, first, second = (self.folder / name for name in ("base", "first", "second"))
        train = [tiny(), "--data", data, "--max-steps=4", "--nproc=2", "--threads=1"]
        run(*train, "--tokenizer", TOKENIZER, "--out", base)
        weights = base / "model.safetensors"
        run(*train, "--init-from", weights, "--tokenizer", TOKENIZER, "--out", first)
        with MockHub(self.folder / "hub") as hub:
            files = {weights.name: weights.read_bytes(), "tokenizer.json": TOKENIZER.read_bytes()}
            hub.publish("acme/small", files)
            flags = ["--init-from=acme/small", "--out", second, "--stop-at-step=2"]
            run(*train, *flags, env=hub.environment())
            ids = run(
                BIN / "eve-data", "ids", data, "--tokenizer=acme/small", env=hub.environment()
            )
        self.assertEqual(ids.stdout, run(BIN / "eve-data", "ids", data, "--tokenizer", base).stdout)

        shutil.rmtree(self.folder / "hub")
        run(tiny(), "--out", second, "--resume", "--nproc=2", "--threads=1")
        self.assertEqual(*([step["loss"] for step in read_steps(out)] for out in (first, second)))
        samples = [
            run(tiny(), "generate", "--init-from", out, "--prompt=the", "--max-tokens=9").stdout
            for out in (first, second)
        ]
        self.assertEqual(*samples)
        self.assertTrue(samples[0].startswith("the"))
