"""What the tests of `export` share."""

import json

from harness import TestCase, read_lines, run
from weights import DATA, QUICKLY

LORA = ["-Dlora_rank=3", "-Dlora_alpha=5"]


def read_json(path):
    return json.loads(path.read_text())


class ExportCase(TestCase):
    def setUp(self):
        super().setUp()
        self.run_folder, self.out = self.folder / "run", self.folder / "out"

    def train(self, program, source, *flags, **settings):
        """Gives the last validation loss."""
        data = ["--data", DATA, "--val-data", DATA, "--init-from", source, "--out", self.run_folder]
        run(program, *data, *QUICKLY, "--max-steps=3", "--lr=0.01", *flags, **settings)
        return read_lines(self.run_folder)[-1]["val_loss"]

    def list_files(self):
        return sorted(path.name for path in self.out.iterdir())
