"""A PyTorch script's checkpoint goes on as it would have in PyTorch."""

import functools
import json
import resource
import shutil

from harness import INPUTS, MODELS, TestCase, compiled, defines, read_steps, run
from comparison import Answer, judge
from simulated import SIM

SCRIPTS = INPUTS / "scripts"


class Recorded:
    """What tools/reference/takeover.py left."""

    def __init__(self, name):
        self.folder = SCRIPTS / name
        self.problem = json.loads((self.folder / "problem.json").read_text())
        self.file = self.folder / self.problem["file"]
        self.answer = Answer(self.folder / "init.safetensors", self.folder)

    def command(self, *flags, data_ranks=1, **consts):
        model = MODELS / f"{self.problem['model']}.dsl"
        program = compiled(model, *defines(**self.problem["consts"] | consts), *flags)
        batches = f"--grad-accum={self.problem['batches'] // data_ranks}"
        data = ("--data", self.folder / "data.bin")
        return [program, *data, *self.problem["flags"], batches, "--threads=1"]


EXPERTS, ADAPTED = Recorded("experts"), Recorded("adapted")


class TakeOver(TestCase):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "run"

    def assertFollows(self, script, out=None):
        self.assertTrue(*judge(script.answer, out or self.out))

    def test_by_path(self):
        for script in (EXPERTS, ADAPTED):
            out = self.folder / script.folder.name
            said = run(*script.command(), "--resume", script.file, "--out", out).stdout
            self.assertIn("after step 3", said)
            self.assertRegex(said, "no place in the data, .* 12 rows")
            self.assertFollows(script, out)

    def test_on_a_mesh(self):
        for script, mesh in ((EXPERTS, "ep=2,tp=2"), (ADAPTED, "tp=2")):
            out = self.folder / script.folder.name
            command = script.command(f"--mesh={mesh}", "--zero=3", data_ranks=2)
            run(*command, "--nproc=4", "--resume", script.file, "--out", out)
            self.assertFollows(script, out)

    def test_on_a_card(self):
        command = ADAPTED.command("--target=cuda", "--precision=fp32")
        flags = ("--resume", ADAPTED.file, "--out", self.out, "--save=trained", "--save-every=1")
        run(SIM, *command, *flags, "--stop-at-step=5")
        saved = self.out / "checkpoints/step-00000004"  # Which was written in the background.
        run(SIM, command[0], "--resume", saved, "--save=all", "--out", self.out)
        self.assertFollows(ADAPTED)

    def test_from_the_scripts_folder_of_checkpoints_which_is_left_as_it_is(self):
        saves = self.folder / "checkpoints"
        saves.mkdir()
        content = EXPERTS.file.read_bytes()
        files = {"step_2.pt": content, "latest.pt": content[:-99], "step_9.pt": b""}
        for name, data in files.items():
            (saves / name).write_bytes(data)
        command = (*EXPERTS.command(), "--resume", "--ckpt-dir", saves, "--out", self.out)
        self.assertIn("skipping latest.pt", run(*command, "--stop-at-step=4").stderr)
        self.assertIn("after step 4", run(*command, "--keep=1").stdout)
        self.assertFollows(EXPERTS)
        self.assertEqual({path.name: path.read_bytes() for path in saves.glob("*.pt")}, files)

    def test_never_from_the_start_if_no_file_can_be_read(self):
        self.out.mkdir()
        (self.out / "latest.pt").write_bytes(EXPERTS.file.read_bytes()[:-99])
        said = run(*EXPERTS.command(), "--resume", "--out", self.out, status=1).stderr
        self.assertIn("may be a checkpoint", said)

    def test_in_the_scripts_own_folder_whose_log_is_kept(self):
        self.out.mkdir()
        shutil.copy(ADAPTED.file, self.out)
        (self.out / "metrics.jsonl").write_text(log := '{"step": 0, "train_loss": 3.0}\n')
        run(*ADAPTED.command(), "--out", self.out, status=1)
        run(*ADAPTED.command(), "--resume", "--out", self.out)
        self.assertFollows(ADAPTED)
        self.assertEqual((self.out / "metrics.jsonl.before").read_text(), log)

    def test_again_if_the_run_dies_before_it_saves(self):
        command = (*EXPERTS.command(), "--resume", EXPERTS.file, "--out", self.out)
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (5000, 5000))
        self.assertIn("ulimit -f", run(*command, status=1, preexec_fn=limit).stderr)
        run(command[0], "--resume", self.out, "--stop-at-step=5")
        self.assertEqual([line["step"] for line in read_steps(self.out)], [4, 5])
        self.assertIn("after step 5", run(*command).stdout)
        self.assertFollows(EXPERTS)

    def test_what_cannot_go_on_is_refused(self):
        for command, file, message in (
            (EXPERTS.command(n_head=4), EXPERTS.file, "the const n_head was 2 and is now 4"),
            ([*EXPERTS.command(), "--max-steps=2"], EXPERTS.file, "past --max-steps 2"),
            (ADAPTED.command(), EXPERTS.file, "another model"),
            (ADAPTED.command(), INPUTS / "checkpoints/llama.bin", "use --init-from"),
            (ADAPTED.command(freeze_body=0, lora_rank=0), ADAPTED.file, "does not fit"),
        ):
            with self.subTest(message):
                result = run(*command, "--resume", file, "--out", self.out, status=1)
                self.assertIn(message, result.stderr)
                self.assertFalse(self.out.exists())

    def test_what_the_script_trained_may_now_be_frozen(self):
        (model := self.folder / "edited.dsl").write_text(
            f'import "{MODELS}/eve_moe.dsl"\nfreeze "transformer.wte"\n'
        )
        program = compiled(model, *defines(**EXPERTS.problem["consts"]))
        flags = (*EXPERTS.command()[1:], "--resume", EXPERTS.file, "--out", self.out)
        self.assertRegex(run(program, *flags).stderr, "the script trained .*wte.weight, which")
        loss = read_steps(EXPERTS.folder)[0]["loss"]
        self.assertAlmostEqual(read_steps(self.out)[0]["loss"], loss, delta=1e-5)

    def test_another_optimizer_or_other_trained_tensors_are_refused(self):
        model = self.folder / "edited.dsl"
        for rule, message in (
            ("optimize vectors with SGD(momentum = 0.9)", "with AdamW"),
            ('freeze "lm_head"', "do not fit the 27 of 35"),
        ):
            model.write_text(f'import "{MODELS}/llama_lora.dsl"\n{rule}\n')
            program = compiled.__wrapped__(model, *defines(**ADAPTED.problem["consts"]))
            flags = (*ADAPTED.command()[1:], "--resume", ADAPTED.file, "--out", self.out)
            self.assertIn(message, run(program, *flags, status=1).stderr)
