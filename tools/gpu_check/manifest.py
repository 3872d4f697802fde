"""What a prepared folder holds. Paths are relative to its unpacked archive."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

VERSION = 2
ARCHIVE = "files.tar.xz"
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Problem:
    """A small training run, with PyTorch's result in its folder."""

    name: str
    options: list[str]
    frozen: list[str]
    tolerance: str
    sanitize: bool

    @property
    def folder(self) -> Path:
        return Path("parity", self.name)


@dataclass(frozen=True)
class Layout:
    """A problem's model, compiled for a mesh."""

    name: str
    problem: Problem
    data_ranks: int  # those that PyTorch emulated, a power of two
    ep: int
    tp: int

    @property
    def folder(self) -> Path:
        return Path("mesh", self.name)


@dataclass(frozen=True)
class Race:
    """The model that is timed. A side that runs out of memory tries the next batch size."""

    model: str
    consts: dict[str, int]
    batches: list[int]
    flops_per_token: int
    warm_steps: int
    timed_steps: int
    torch_device: str

    def program(self, batch: int) -> Path:
        return Path("speed", f"{self.model}-{batch}")

    def defines(self, batch: int) -> list[str]:
        return [f"-D{name}={size}" for name, size in (self.consts | {"batch_size": batch}).items()]


@dataclass(frozen=True)
class Manifest:
    built_from: str
    self_tests: list[str]
    problems: list[Problem]
    layouts: list[Layout]
    race: Race

    def write(self, folder: Path) -> None:
        fields = {"version": VERSION} | dataclasses.asdict(self)
        (folder / MANIFEST).write_text(json.dumps(fields, indent=1))

    @staticmethod
    def read(folder: Path) -> "Manifest":
        fields = json.loads((folder / MANIFEST).read_text())
        if fields.get("version") != VERSION:
            raise ValueError(f"another version of eve prepared {folder}; prepare it again")
        problems = [Problem(**problem) for problem in fields["problems"]]
        layouts = [
            Layout(**layout | {"problem": Problem(**layout["problem"])})
            for layout in fields["layouts"]
        ]
        return Manifest(
            fields["built_from"], fields["self_tests"], problems, layouts, Race(**fields["race"])
        )
