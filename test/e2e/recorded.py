"""The problems in Inputs/fixtures, with PyTorch's answers."""

import json

from harness import FIXTURE_VERSION, FIXTURES, ROOT, run
from comparison import Answer


class Fixture:
    def __init__(self, name):
        self.folder = FIXTURES / name
        problem = json.loads((self.folder / "problem.json").read_text())
        assert problem["version"] == FIXTURE_VERSION
        # What eve-compile is given.
        self.source = [ROOT / problem["model"], *problem["defines"].split()]
        self.options = problem["options"].split()
        (self.data,) = self.folder.glob("data.*")
        self.initial = self.folder / "init.safetensors"
        self.answer = Answer(self.initial, self.folder, frozenset(problem.get("frozen", ())))

    def train(self, program, out, *flags):
        inputs = ["--data", self.data, "--init-from", self.initial]
        run(*program, *inputs, *self.options, *flags, "--out", out)
        return out
