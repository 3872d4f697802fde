"""Ranks whose rows have different numbers of targets."""

import json
import random

from harness import INPUTS, list_checkpoints, read_steps
from meshes import ONE, Layout, MeshTestCase, read_stored


class UnequalRanks(MeshTestCase):
    model = INPUTS / "meshed_rows.dsl"
    LAYOUTS = (Layout(dp=2), Layout(ep=2, tp=2, zero=3))

    def write(self, *targets):
        """A record with each number of targets. For none, the question fills the row."""
        draw = random.Random(0)
        records = [
            {
                "q": draw.choices(range(257), k=3 if count else 120),
                "a": draw.choices(range(257), k=count or 1),
            }
            for count in targets
        ]
        path = self.folder / f"{'-'.join(map(str, targets))}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def test_each_target_weighs_alike_and_a_rank_may_have_none(self):
        self.data = self.write(10, 100, 0, 30, 5, 0)
        self.check(self.LAYOUTS, "--data-order=sequential", accumulation=1)

    def test_a_step_without_targets_is_skipped_by_all(self):
        self.data = self.write(10, 100, 0, 0)
        for layout in self.LAYOUTS:
            with self.subTest(layout):
                out = self.train(layout, "--data-order=sequential", "--save-every=1", "--keep=0")
                self.assertEqual([line["loss"] is None for line in read_steps(out)], [0, 1, 0, 1])
                self.assertEqual(self.said.stderr.count("step 2: update skipped"), 1)
                self.assertEqual(*map(read_stored, list_checkpoints(out)[:2]))

    def test_validation_weighs_each_target(self):
        self.data = self.write(10, 100, 1, 30, 5)
        weights = self.train_alone()
        expected = self.score(ONE, weights, self.data)["loss"]
        for layout in (*self.LAYOUTS, Layout(dp=3)):
            with self.subTest(layout):
                scored = self.score(layout, weights, self.data)
                self.assertEqual(scored["tokens"], 146)
                self.assertAlmostEqual(scored["loss"], expected, delta=1e-5)
