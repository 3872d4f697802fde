"""What the tests of several ranks share."""

import dataclasses
import json
import struct

from harness import INPUTS, TestCase, compiled, random_tokens, read_steps, run, write_tokens
from comparison import Answer, judge

MODEL = INPUTS / "meshed.dsl"
# Of the model's micro-batch.
ROWS, BLOCK = 2, 7
# Of the limits that hold against PyTorch. Only the order of some sums differs here.
SHARE = 0.2
# Ends with the weights that it starts with.
STAND_STILL = ("--lr=0", "--max-steps=1", "--data-order=sequential")


@dataclasses.dataclass(frozen=True)
class Layout:
    dp: int = 1
    ep: int = 1
    tp: int = 1
    zero: int = 0

    @property
    def data_ranks(self):
        return self.dp * self.ep

    def build(self, model=MODEL, *flags):
        """The words that start it."""
        mesh = f"--mesh=ep={self.ep},tp={self.tp}"
        program = compiled(model, mesh, f"--zero={self.zero}", *flags)
        return [program, f"--nproc={self.data_ranks * self.tp}", "--threads=1"]


ONE = Layout()
EVERYTHING = Layout(dp=2, ep=2, tp=2, zero=3)
DATA_PARALLEL = [Layout(dp=dp, zero=zero) for zero in range(4) for dp in (2, 3)]
SPLIT = [Layout(tp=2), Layout(dp=2, tp=2), Layout(ep=2), Layout(ep=3), EVERYTHING]
# One of each kind.
KINDS = [Layout(dp=2), *(Layout(dp=3, zero=zero) for zero in (1, 2, 3)), *SPLIT[::2]]


def read_stored(checkpoint):
    """The bytes of each tensor, by its file and its name."""
    stored = {}
    for path in checkpoint.glob("*.safetensors"):
        content = path.read_bytes()
        start = 8 + struct.unpack_from("<Q", content)[0]
        for name, entry in json.loads(content[8:start]).items():
            if name != "__metadata__":
                begin, end = entry["data_offsets"]
                stored[path.name, name] = content[start + begin : start + end]
    return stored


class MeshTestCase(TestCase):
    model = MODEL

    def setUp(self):
        super().setUp()
        self.data = write_tokens(self.folder / "data.bin", random_tokens(2000, 257))
        self.runs = {}

    def call(self, layout, command, *flags, **settings):
        program, *ranks = layout.build(self.model)
        self.said = run(program, command, *ranks, *flags, **settings)
        return self.said

    def train(self, layout, *flags, batches=None, out=None, **settings):
        """A step takes `batches` on all data ranks together."""
        out = out or self.folder / f"run-{len(list(self.folder.iterdir()))}"
        accumulation = [f"--grad-accum={batches // layout.data_ranks}"] if batches else []
        flags = ("--data", self.data, "--out", out, *accumulation, *flags)
        self.call(layout, "train", *flags, **settings)
        return out

    def train_alone(self, *flags, batches=None):
        key = (self.data, flags, batches)
        if key not in self.runs:
            self.runs[key] = self.train(ONE, *flags, batches=batches)
        return self.runs[key]

    def score(self, layout, weights, data):
        flags = ("--init-from", weights, "--data", data, "--json")
        return json.loads(self.call(layout, "eval", *flags).stdout)

    def assertSameRun(self, out, expected):
        """To rounding: each step's numbers, and how each tensor has moved."""
        initial = self.train_alone(*STAND_STILL) / "model.safetensors"
        self.assertTrue(*judge(Answer(initial, expected), out, SHARE))
        for step, wanted in zip(read_steps(out), read_steps(expected), strict=True):
            self.assertEqual([step["lr"], step["tokens"]], [wanted["lr"], wanted["tokens"]])
            for key in ("balance", "mean_target"):
                self.assertAlmostEqual(step[key], wanted[key], delta=1e-5 * wanted[key], msg=key)

    def check(self, layouts, *flags, accumulation=3):
        """Each layout computes what one rank does with the same micro-batches."""
        for layout in layouts:
            with self.subTest(layout):
                batches = accumulation * layout.data_ranks
                out = self.train(layout, *flags, batches=batches)
                self.assertSameRun(out, self.train_alone(*flags, batches=batches))
