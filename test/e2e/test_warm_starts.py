"""Each arm of the warm-start study trains, and its weights come back as they were."""

from harness import CHECKPOINTS, TestCase, defines, run
from weights import (
    DATA,
    QUICKLY,
    WARM_START,
    assert_round_trip,
    configured,
    floats,
    read_published,
    read_raw,
    write_raw,
)

SOURCE = CHECKPOINTS / "llama"
ARMS = {
    "scratch": {"init": "scratch", "freeze_body": 1},
    "loaded": {"init": "ivgpt"},
    "shuffled": {"init": "shuffled"},
    "rescaled": {"init": "rescaled", "extra_layers": 1},
    "sp": {"init": "sp", "sp_only": "lower", "freeze_body": 1, "lora_rank": 2},
    "sp-empty": {"init": "sp", "sp_only": "upper", "extra_layers": 2},
    "nobody": {"init": "nobody", "extra_layers": 1},
}


def compile_arm(name):
    return configured(WARM_START, "llama", *defines(vocab_size=40, **ARMS[name]))


class WarmStarts(TestCase):
    def train(self, program, name, *flags, status=0):
        data = ["--data", DATA, "--val-data", DATA, "--out", self.folder / name]
        return run(program, *data, *QUICKLY, "--max-steps=2", *flags, status=status).stderr

    def start(self, arm, name, *flags):
        self.train(compile_arm(arm), name, "--lr=0", *flags)
        return read_raw(self.folder / name / "model.safetensors")

    def test_eval_of_a_run_and_of_its_export_gives_its_last_val_loss(self):
        for arm in ARMS:
            with self.subTest(arm):
                self.train(compile_arm(arm), arm, "--init-from", SOURCE, "--lr=0.01")
                assert_round_trip(self, compile_arm(arm), self.folder / arm, DATA)

    def test_the_scripts_name_for_loaded(self):
        name = "model.layers.1.mlp.up_proj.weight"
        published = read_published("llama")[name][2]
        started = self.start("loaded", "run", "--init-from", SOURCE)[name][2]
        self.assertEqual((started[2::4], started[3::4]), (published[::2], published[1::2]))

    def test_an_upper_half_of_extra_layers_leaves_all_fresh(self):
        fresh = self.start("sp-empty", "fresh")
        self.assertEqual(self.start("sp-empty", "run", "--init-from", SOURCE), fresh)

    def test_weights_that_should_have_come_from_a_file_are_told_of(self):
        self.assertIn("init rules make them", self.train(compile_arm("loaded"), "loaded"))
        self.assertIn("frozen weights stay random", self.train(compile_arm("sp"), "sp"))
        for arm in ("scratch", "nobody"):
            self.assertNotIn("warning", self.train(compile_arm(arm), arm))

        program = configured("llama", "llama", "-Dfreeze_body=1", "-Dextra_layers=1")
        said = self.train(program, "frozen", "--stop-at-step=1")
        self.assertIn("stay random: model.layers.0.self_attn.q_proj.weight", said)
        self.assertNotIn("warning", self.train(program, "frozen", "--resume"))
        self.assertNotIn("warning", self.train(program, "given", "--init-from", SOURCE))

    def test_an_extra_layer_is_absent_or_whole(self):
        program = configured("llama", "llama", "-Dfreeze_body=1", "-Dextra_layers=1")
        name, file = "model.layers.2.input_layernorm.weight", self.folder / "file.safetensors"
        write_raw(file, read_published("llama") | {name: floats([15], range(15))})
        said = self.train(program, "run", "--init-from", file, status=1)
        self.assertIn(f"{name} ([15] in the file, [16] in the model)", said)
        write_raw(file, read_published("llama") | {name: floats([16], range(16))})
        self.train(program, "run", "--init-from", file, "--lr=0")
        started = read_raw(self.folder / "run/model.safetensors")
        self.assertEqual(started[name], floats([16], range(16)))
