"""The speech model reads the published forms of its weights, and trains on a card."""

from harness import TestCase, evaluate
from recorded import Fixture
from simulated import CudaCase
from weights import read_raw, write_raw


class Weights(TestCase):
    def test_stacked_mixes_and_a_second_name_of_the_text_table(self):
        fixture = Fixture("rwkv7_tts")
        (program,) = self.build(*fixture.source)
        tensors = read_raw(fixture.initial)
        tensors["text_embedding.weight"] = tensors["llm.model.embeddings.weight"]
        for layer in range(2):
            prefix = f"llm.model.layers.{layer}.attn.x_"
            mixes = [tensors.pop(prefix + name) for name in "rwkvag"]
            width = mixes[0][1][-1]
            tensors[prefix + "x"] = ("F32", [6, width], b"".join(data for _, _, data in mixes))
        older = write_raw(self.folder / "older.safetensors", tensors)
        self.assertEqual(
            evaluate(program, older, fixture.data), evaluate(program, fixture.initial, fixture.data)
        )


class OnCuda(CudaCase):
    def test_follows_pytorch(self):
        self.check_fixture("rwkv7_tts")
