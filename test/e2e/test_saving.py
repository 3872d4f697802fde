"""Saves that leave out frozen tensors, and what a resume notices of the model."""

import json
import math
import random
import shutil

from harness import (
    BIN,
    INPUTS,
    MODELS,
    TestCase,
    compiled,
    defines,
    evaluate,
    list_checkpoints,
    random_tokens,
    run,
    write_tokens,
)
from mock_hub import MockHub
from weights import export, floats, read_raw, write_raw

MODEL = INPUTS / "half_frozen.dsl"
SHAPES = {"embed.weight": [256, 12], "norm.weight": [12], "wide.weight": [70, 12]}
SHAPES |= {"down.weight": [12, 70], "head.weight": [256, 12]}
# As records hold them.
FINGERPRINTS = {
    "llama": "1:8389bcefa3a99ba5",
    "llama_lora": "1:12bd574394fc40a9",
    "eve_moe": "1:f1fda1351220ea9f",
    "olmoe_adapter": "1:94a931071eb1ca73",
    "palm": "1:fe839ac764395b10",
    "gpt2": "1:d72ca2bfe20ff173",
    "rwkv7_tts": "1:738f039b6ae3047c",
}


def write_start(path, seed=0):
    dice = random.Random(seed)
    sizes = {name: math.prod(shape) for name, shape in SHAPES.items()}
    values = {name: [dice.gauss(0, 0.3) for _ in range(size)] for name, size in sizes.items()}
    return write_raw(path, {name: floats(SHAPES[name], values[name]) for name in SHAPES})


class Case(TestCase):
    def setUp(self):
        super().setUp()
        self.data = write_tokens(self.folder / "data.bin", random_tokens(999, 256))
        self.start = write_start(self.folder / "start.safetensors")
        self.out = self.folder / "run"
        self.program = compiled(MODEL)

    def train(self, out, *flags, program=None, **settings):
        common = ("--data", self.data, "--threads=1", "--out", self.folder / out)
        return run(program or self.program, *common, *flags, **settings)

    def begin(self, *flags, **settings):
        return self.train("run", "--init-from", self.start, "--save=trained", *flags, **settings)


class TrainedOnly(Case):
    def test_it_holds_what_the_starting_weights_do_not_and_serves_as_a_whole_run(self):
        self.train("whole", "--init-from", self.start)
        whole = self.folder / "whole"
        self.assertIn("also saves the frozen embed.weight,", self.begin("--stop-at-step=3").stderr)
        run(self.program, "--resume", self.out)
        wanted = read_raw(whole / "model.safetensors")
        kept = {name: wanted[name] for name in ("embed.weight", "norm.weight", "down.weight")}
        last = list_checkpoints(self.out)[-1]
        for folder in (self.out, last):
            self.assertEqual(read_raw(folder / "model.safetensors"), kept)

        loss = evaluate(self.program, whole, self.data)
        for weights in (self.out, last, self.out / "model.safetensors"):
            self.assertEqual(evaluate(self.program, weights, self.data), loss)
        export(self.program, self.out, self.folder / "export", "--dtype=fp32")
        self.assertEqual(read_raw(*(self.folder / "export").glob("*.safetensors")), wanted)

        self.train("next", "--init-from", self.out, "--save=trained")
        self.train("next-whole", "--init-from", whole)
        losses = [
            evaluate(self.program, self.folder / n, self.data) for n in ("next", "next-whole")
        ]
        self.assertEqual(*losses)

    def test_on_a_mesh_and_then_alone(self):
        meshed = compiled(MODEL, "--mesh=tp=2", "--zero=3")
        self.train("whole", "--init-from", self.start, "--nproc=4", program=meshed)
        self.begin("--nproc=4", "--stop-at-step=3", program=meshed)
        layout = json.loads((list_checkpoints(self.out)[0] / "layout.json").read_text())
        self.assertNotIn("head.weight", [variable["name"] for variable in layout["variables"]])
        run(meshed, "--resume", self.out, "--nproc=4", "--threads=1")
        losses = [evaluate(self.program, self.folder / n, self.data) for n in ("run", "whole")]
        self.assertEqual(*losses)

    def test_starting_weights_that_have_changed_or_gone_are_named(self):
        self.begin("--stop-at-step=3")
        moved = self.start.rename(self.folder / "moved.safetensors")
        commands = (("--resume", self.out), ("eval", "--data", self.data, "--init-from", self.out))
        for command in commands:
            self.assertIn("which is gone", run(self.program, *command, status=1).stderr)
        tensors = read_raw(moved)
        write_raw(self.start, tensors | {"wide.weight": floats([70, 12], [0] * 840)})
        for command in commands:
            said = run(self.program, *command, status=1).stderr
            self.assertIn("not those that it was trained with (up.weight)", said)
        self.start.unlink()
        run(self.program, "--resume", self.out, "--init-from", moved)
        evaluate(self.program, self.out, self.data)

    def test_starting_weights_from_the_hub_are_fetched_again_at_their_commit(self):
        hub = self.enterContext(MockHub(self.folder))
        hub.publish("acme/base", {"model.safetensors": self.start})
        self.begin("--init-from=acme/base", "--stop-at-step=3", env=hub.environment())
        hub.publish("acme/base", {"model.safetensors": write_start(self.start, seed=1)})
        for command in (("--resume",), ("eval", "--data", self.data, "--init-from")):
            shutil.rmtree(hub.cache)
            run(self.program, *command, self.out, env=hub.environment())

    def test_with_no_starting_weights_all_is_saved(self):
        self.assertIn("also saves", self.train("run", "--save=trained").stderr)
        self.assertEqual(len(read_raw(self.out / "model.safetensors")), len(SHAPES))

    def test_the_first_version_of_its_list_is_read_and_a_later_one_refused(self):
        shutil.copytree(INPUTS / "frozen-v1", self.out)
        write_start(self.out / "start.safetensors")
        flags = ("eval", "--data", self.data, "--init-from", "model.safetensors")
        run(self.program, *flags, cwd=self.out)
        listing = self.out / "frozen.json"
        listing.write_text(json.dumps(json.loads(listing.read_text()) | {"version": 2}))
        self.assertIn("version 2", run(self.program, *flags, cwd=self.out, status=1).stderr)


class EditedModels(Case):
    def edit(self, *pairs, flags=()):
        text = MODEL.read_text()
        for old, new in pairs:
            self.assertIn(old, text)
            text = text.replace(old, new)
        (model := self.folder / "renamed.dsl").write_text(text)
        return compiled.__wrapped__(model, *flags)

    def test_an_edit_that_changes_the_step_is_named(self):
        self.train("run", "--stop-at-step=2")
        for change in (("silu(", "tanh("), ("AdamW()", "AdamW(eps = 1e-3)")):
            edited = self.edit(change)
            said = run(edited, "--resume", self.out, status=1).stderr
            self.assertIn("the model computes something else", said)
        run(edited, "--resume", self.out, "--allow-changes")

    def test_stored_runs_find_their_models_unedited(self):
        """If these change, raise the edition in Fingerprint.cpp, or every resume is refused."""
        sizes = defines(n_layer=1, n_embd=64, n_head=2, block_size=8, batch_size=1)
        found = {}
        for name in FINGERPRINTS:
            flags = (*sizes, "--report", "--json")
            report = run(BIN / "eve-compile", MODELS / f"{name}.dsl", *flags).stdout
            found[name] = json.loads(report)["model_fingerprint"]
        self.assertEqual(found, FINGERPRINTS)

    def test_comments_files_defaults_meshes_and_targets_are_no_edit(self):
        harmless = [
            ("## Frozen", "# A note.\n\n## Other"),
            ("lr = 0.01", "lr = 0.5"),
            ("shard ffn", "shard ffn, vocab"),
        ]
        self.train("run", "--stop-at-step=2")
        edited = self.edit(*harmless, flags=("--mesh=tp=2", "--zero=2", "--precision=bf16"))
        said = run(edited, "--resume", self.out, "--stop-at-step=3", "--threads=1").stderr
        self.assertIn("the precision was fp32 and is now bf16", said)
        card = compiled(MODEL, "--target=cuda")
        run(BIN / "eve-sim", card, "--resume", self.out)
