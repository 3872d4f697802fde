"""`init` rules make the starting weights of a run from a file's, and nothing else applies them."""

import math

from harness import INPUTS, TestCase, compiled, evaluate, read_lines, run, write_tokens
from comparison import read_weights
from meshes import Layout
from weights import floats, write_raw

ROWS, COLUMNS = 24, 10
MATRICES = ("kept", "shrunk", "matrix", "parts.0.weight", "parts.1.weight")
COUNTED = list(range(ROWS * COLUMNS))
FILE = {name: floats([ROWS, COLUMNS], COUNTED) for name in MATRICES} | {
    "embed.weight": floats([2, 2], [1, 2, 3, 4]),
    "head.weight": floats([7, 3], [number / 64 for number in range(21)]),
    "redrawn": floats([1], [0]),
    "vector": floats([53], range(53)),
}


class InitRules(TestCase):
    def setUp(self):
        super().setUp()
        self.program = compiled(INPUTS / "starts.dsl")
        self.data = write_tokens(self.folder / "data.bin", [*range(7), 1, 2])
        self.file = write_raw(self.folder / "file.safetensors", FILE)

    def train(self, name, *flags, status=0):
        words = ["--data", self.data, "--val-data", self.data, "--out", self.folder / name]
        return run(self.program, *words, "--max-steps=2", "--lr=0", *flags, status=status)

    def start(self, name, *flags):
        self.train(name, *flags)
        weights = read_weights(self.folder / name / "model.safetensors")
        return {name: weight.values for name, weight in weights.items()}

    def test_each_kind_of_rule(self):
        fresh = self.start("scratch")
        started = self.start("run", "--init-from", self.file, "--shrink=0.25")
        self.assertEqual(started["kept"], COUNTED)
        self.assertEqual(started["redrawn"], fresh["redrawn"])
        for value, old, new in zip(started["shrunk"], COUNTED, fresh["shrunk"], strict=True):
            self.assertAlmostEqual(value, old / 4 + new, delta=1e-5)
        old = fresh["embed.weight"]
        self.assertEqual(started["embed.weight"], [1, 2, old[2], 3, 4, *old[5:]])
        # What a wrapper adds starts from its base's final weights.
        self.assertEqual(started["head.gain"], [(9 * row + 3) / 32 for row in range(7)])

    def test_an_overlay_grows_along_its_axes(self):
        write_raw(self.file, FILE | {"kept": floats([1, COLUMNS], range(COLUMNS))})
        expected = COUNTED[:COLUMNS] + self.start("scratch")["kept"][COLUMNS:]
        self.assertEqual(self.start("run", "--init-from", self.file)["kept"], expected)

    def test_a_shuffle_keeps_the_values_and_nothing_of_their_places(self):
        started = self.start("run", "--init-from", self.file)
        other = self.start("other", "--init-from", self.file, "--seed=1")
        self.assertEqual(sorted(started["vector"]), list(range(53)))
        self.assertLess(sum(value == place for place, value in enumerate(started["vector"])), 8)
        matrices = [weights[name] for weights in (started, other) for name in MATRICES[2:]]
        self.assertEqual(len({tuple(values) for values in matrices}), len(matrices))
        together, pairs = 0, 0
        for values in matrices:
            self.assertEqual(sorted(values), COUNTED)
            for place in range(0, len(values), 2):
                together += values[place] // COLUMNS == values[place + 1] // COLUMNS
                pairs += 1
        chance = pairs * (COLUMNS - 1) / (ROWS * COLUMNS - 1)
        self.assertLess(abs(together - chance), 4 * math.sqrt(chance))

    def test_the_mesh_changes_nothing(self):
        expected = self.start("alone", "--init-from", self.file)
        self.program, *ranks = Layout(dp=2, ep=2, tp=2, zero=3).build(INPUTS / "starts.dsl")
        self.assertEqual(self.start("meshed", "--init-from", self.file, *ranks), expected)

    def test_neither_eval_nor_a_resume_applies_them(self):
        whole = self.start("whole", "--init-from", self.file)
        self.train("parts", "--init-from", self.file, "--stop-at-step=1")
        self.assertEqual(self.start("parts", "--init-from", self.file, "--resume"), whole)
        loss = read_lines(self.folder / "whole")[-1]["val_loss"]
        self.assertAlmostEqual(evaluate(self.program, self.folder / "whole", self.data), loss, 5)
        said = run(self.program, "eval", "--init-from", self.file, "--data", self.data, status=1)
        self.assertIn("embed.weight ([2, 2] in the file", said.stderr)

    def test_a_rule_excuses_only_what_it_does_not_need(self):
        for change, message in (
            ({"shrunk": floats([2, 2], range(4))}, "of another shape: shrunk"),
            ({"embed.weight": floats([2, 4], range(8))}, "of another shape: embed.weight"),
            ({"kept": floats([ROWS, 1], range(ROWS))}, "of another shape: kept"),
            ({"embed.weight": floats([1, 1], [math.nan])}, "embed.weight holds NaN"),
        ):
            write_raw(self.file, FILE | change)
            self.assertIn(message, self.train("run", "--init-from", self.file, status=1).stderr)
