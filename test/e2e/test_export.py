"""What `export` writes is the model that was trained, and it spoils nothing that was there."""

import json
import shutil

from harness import CHECKPOINTS, TestCase, evaluate, list_checkpoints, read_lines, run
from weights import DATA, EXPECTED, QUICKLY, configured, export, read_published, read_raw

LORA = ["-Dlora_rank=3", "-Dlora_alpha=5"]


def read_json(path):
    return json.loads(path.read_text())


class Export(TestCase):
    def setUp(self):
        super().setUp()
        self.run_folder, self.out = self.folder / "run", self.folder / "out"

    def train(self, program, source, *flags):
        """Gives the last validation loss."""
        data = ["--data", DATA, "--val-data", DATA, "--init-from", source, "--out", self.run_folder]
        run(program, *data, *QUICKLY, "--max-steps=3", "--lr=0.01", *flags)
        return read_lines(self.run_folder)[-1]["val_loss"]

    def list_files(self):
        return sorted(path.name for path in self.out.iterdir())

    def test_lora_is_merged_and_the_folder_keeps_its_companions(self):
        source = shutil.copytree(CHECKPOINTS / "llama", self.folder / "source")
        (source / "tokenizer.json").write_text("{}")
        program = configured("llama_lora", "llama", *LORA)
        loss = self.train(program, source, "--save-every=3")
        self.assertLess(loss, EXPECTED["losses"]["llama"] - 0.1)
        shutil.rmtree(source)

        for weights in (self.run_folder, list_checkpoints(self.run_folder)[-1]):
            export(program, weights, self.out)
            names = read_raw(self.out / "model.safetensors").keys()
            self.assertEqual(names, read_published("llama").keys())
            for reader in (program, configured("llama", "llama")):
                self.assertAlmostEqual(evaluate(reader, self.out, DATA), loss, delta=1e-5)
            self.assertEqual(read_json(self.out / "generation_config.json")["eos_token_id"], [2, 5])
            self.assertEqual((self.out / "tokenizer.json").read_text(), "{}")
        config = read_json(CHECKPOINTS / "llama/config.json")
        types = {"dtype": "float32", "torch_dtype": "float32"}
        self.assertEqual(read_json(self.out / "config.json"), config | types)

    def test_the_trained_tensors_alone_have_the_names_of_peft(self):
        program = configured("llama_lora", "llama", *LORA)
        loss = self.train(program, CHECKPOINTS / "llama")
        export(program, self.run_folder, self.out)
        export(program, self.run_folder, self.out, "--trained-only")
        self.assertNotIn("model.safetensors", self.list_files())
        config = read_json(self.out / "adapter_config.json")
        self.assertEqual((config["peft_type"], config["r"], config["lora_alpha"]), ("LORA", 3, 5))
        self.assertEqual(len(config["target_modules"]), 14)
        self.assertIn("lm_head", config["modules_to_save"])
        names = read_raw(self.out / "adapter_model.safetensors")
        self.assertIn("base_model.model.model.layers.1.mlp.up_proj.lora_B.weight", names)
        self.assertFalse([name for name in names if name.endswith("_proj.weight")])
        self.assertAlmostEqual(evaluate(program, self.out, DATA), loss, delta=1e-6)

        (self.out / "adapter_config.json").write_text(json.dumps(config | {"lora_alpha": 6}))
        said = run(program, "eval", "--init-from", self.out, "--data", DATA, status=1).stderr
        self.assertIn("has the lora_alpha 6, and this model 5", said)

    def test_adapters_stay_and_what_was_frozen_keeps_its_bits(self):
        program = configured("olmoe_adapter", "olmoe", "-Dadapter_size=3")
        before = evaluate(program, CHECKPOINTS / "olmoe", DATA)
        self.assertAlmostEqual(before, EXPECTED["losses"]["olmoe"], delta=1e-5)
        loss = self.train(program, CHECKPOINTS / "olmoe")
        self.assertLess(loss, before - 0.01)

        said = export(program, self.run_folder, self.out, "--dtype=bf16").stderr
        self.assertIn("cannot be merged: Adapter on model.layers.0.self_attn", said)
        tensors = read_raw(self.out / "model.safetensors")
        frozen = {name: value for name, value in tensors.items() if "_adapter." not in name}
        self.assertEqual(len(tensors) - len(frozen), 8)
        self.assertEqual(frozen, read_published("olmoe"))
        for flags in ([], ["--trained-only"]):
            export(program, self.run_folder, self.out, *flags)
            self.assertAlmostEqual(evaluate(program, self.out, DATA), loss, delta=1e-6)
        self.assertEqual(len(read_raw(self.out / "adapter_model.safetensors")), 8)

    def test_the_config_follows_a_model_that_has_grown(self):
        grown = ["-Dinit=sp", "-Dvocab_size=40", "-Dextra_layers=1", "-Dfreeze_body=1", *LORA]
        program = configured("llama_warm_start", "llama", *grown)
        loss = self.train(program, CHECKPOINTS / "llama")
        said = export(program, self.run_folder, self.out).stderr
        self.assertIn("the vocab_size was 37 when imported, and is now 40", said)
        config = read_json(self.out / "config.json")
        self.assertEqual((config["num_hidden_layers"], config["tie_word_embeddings"]), (3, False))
        self.assertAlmostEqual(evaluate(program, self.out, DATA), loss, delta=1e-5)
        said = export(program, self.run_folder, self.out, "--trained-only").stderr
        self.assertIn("init rules changed frozen weights", said)
        self.assertIn("num_hidden_layers 3", said)

    def test_a_step_at_rate_zero_changes_no_bit(self):
        for zero in (0, 1, 3):
            with self.subTest(zero=zero):
                shutil.rmtree(self.run_folder, ignore_errors=True)
                program = configured("llama", "llama", "--precision=bf16", f"--zero={zero}")
                self.train(program, CHECKPOINTS / "llama", "--lr=0", "--nproc=2", "--threads=1")
                export(program, self.run_folder, self.out, "--dtype=bf16")
                self.assertEqual(read_raw(self.out / "model.safetensors"), read_published("llama"))

    def test_any_layout_exports_any_layouts_run(self):
        meshed = configured("llama_lora", "llama", *LORA, "--mesh=tp=2", "--zero=3")
        ranks = ["--nproc=4", "--threads=1"]
        loss = self.train(meshed, CHECKPOINTS / "llama", "--save-every=3", *ranks)
        checkpoint = list_checkpoints(self.run_folder)[-1]
        alone = configured("llama_lora", "llama", *LORA)
        for program, weights, flags in (
            (meshed, self.run_folder, []),
            (meshed, checkpoint, ranks),
            (alone, checkpoint, []),
        ):
            export(program, weights, self.out, *flags)
            self.assertAlmostEqual(evaluate(alone, self.out, DATA), loss, delta=1e-5)
            self.assertIn("generation_config.json", self.list_files())

    def test_only_an_export_is_replaced(self):
        program = configured("llama", "llama")
        export(program, CHECKPOINTS / "llama", self.out)
        (self.out / "README.md").write_text("mine")
        export(program, CHECKPOINTS / "llama.bin", self.out)
        files = ["README.md", "config.json", "eve-export.json", "model.safetensors"]
        self.assertEqual(self.list_files(), files)

        export(program, CHECKPOINTS / "olmoe", self.out, status=1)
        (self.out / "pytorch_model.bin").write_text("mine")
        said = export(program, CHECKPOINTS / "llama", self.out, status=1).stderr
        self.assertIn("that no export wrote: pytorch_model.bin", said)
        self.assertEqual(self.list_files(), [*files, "pytorch_model.bin"])

        self.train(program, CHECKPOINTS / "llama")
        said = export(program, self.run_folder, self.run_folder, status=1).stderr
        self.assertIn("holds a run", said)
