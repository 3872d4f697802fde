"""The prepared check, on stand-ins for the executables, PyTorch and NVIDIA's tools."""

import json
import os
import shutil
import sys
import tarfile

from harness import BIN, FIXTURES, ROOT, TestCase, run

SCRIPTS = ("bench/table.py", "reference/comparison.py")
# eve and torch.compile fit at batch 4 and eager at batch 2, where eve is then timed again.
EVE = """
case "$*" in info*) echo '{"peak_bytes": 1073741824}'; exit;; esac
for out; do :; done
mkdir -p $out
for step in 1 2 3; do
  echo '{"step": '$step', "loss": 5, "tokens_per_s": '${0##*-}000'}' >>$out/metrics.jsonl
done
printf 'Done\\n share ms entry\\n'
"""
SANITIZER = """
echo "$*" >>"${0%/*}/sanitized"
[ "$2" != racecheck ]
"""
PEER = """
import json, sys
flags = dict(word.split("=") for word in sys.argv if "=" in word)
if flags["-Dbatch_size"] == "4" and "--compile" not in sys.argv:
    sys.exit("torch.OutOfMemoryError: CUDA out of memory")
answer = {"tokens_per_s": 1600, "last_loss": 5, "tensor_bytes": 4 << 30}
open(flags["--answer"], "w").write(json.dumps(answer))
"""


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class GpuCheck(TestCase):
    def prepare(self, self_tests):
        self.prepared, files = self.folder / "prepared", self.folder / "files"
        shutil.copytree(ROOT / "tools/gpu_check", self.prepared)
        for script in SCRIPTS:
            shutil.copy(ROOT / "tools" / script, self.prepared)
        (self.prepared / "peer.py").write_text(PEER)
        for name, text in self_tests.items():
            write_script(files / name, text)
        for batch in (4, 2):
            write_script(files / f"speed/eve_moe-{batch}", EVE)
        problems = []
        for name, result in (("right", "model"), ("wrong", "init")):
            folder = files / "parity" / name
            shutil.copytree(FIXTURES / "llama", folder / "reference")
            shutil.copy(FIXTURES / "llama/init.safetensors", folder)
            copy = f"cp {FIXTURES}/llama/{result}.safetensors $2/model.safetensors"
            write_script(folder / "program", f"cp -r {FIXTURES}/llama $2; {copy}")
            problems.append(
                {"name": name, "options": [], "frozen": [], "tolerance": "fp32", "sanitize": True}
            )
        layouts = []
        for name, problem, tp in (("dp", problems[0], 1), ("tp", problems[1], 2)):
            script = (files / "parity" / problem["name"] / "program").read_text()
            log = f'echo "{name} $*" >>{self.folder}/meshes; shift $(($# - 2))'
            write_script(files / "mesh" / name / "program", f"{log}\n{script}")
            drawn = problem | {"options": ["--grad-accum", "2"]}
            layouts.append({"name": name, "problem": drawn, "data_ranks": 8, "ep": 1, "tp": tp})
        with tarfile.open(self.prepared / "files.tar.xz", "w:xz", preset=0) as archive:
            archive.add(files, ".")
        race = {"model": "eve_moe", "consts": {}, "batches": [4, 2], "flops_per_token": 1}
        race |= {"warm_steps": 1, "timed_steps": 2, "torch_device": "cuda"}
        manifest = {"version": 2, "built_from": "eve", "self_tests": list(self_tests)}
        manifest |= {"problems": problems, "layouts": layouts, "race": race}
        (self.prepared / "manifest.json").write_text(json.dumps(manifest))
        write_script(self.folder / "bin/compute-sanitizer", SANITIZER)
        write_script(self.folder / "bin/nvidia-smi", "echo 100")

    def check(self, *flags, status=1, **environment):
        path = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        command = (sys.executable, self.prepared / "check.py", *flags)
        run(*command, status=status, cwd=self.folder, env=os.environ | path | environment)
        return (self.folder / "gpu-check.md").read_text()

    def test_each_failure_is_reported_and_stops_nothing_else(self):
        self.prepare({"good": "echo fine", "bad": "echo its last words; kill -SEGV $$"})
        report = self.check("--parts=machine,self-test,parity,sanitizer,speed")
        for line in (
            "**PASS** self-test in good",
            "**FAIL** self-test in bad: ended with status -11",
            "its last words",
            "**PASS** parity of right",
            "**FAIL** parity of wrong",
            "**PASS** memcheck of right",
            "**FAIL** racecheck of right",
            "eager runs out of memory at batch 4",
            "norm and head run eagerly",
            "13 passed, 4 failed and 0 skipped",
        ):
            self.assertIn(line, report)
        rows = [line.replace(" ", "").split("|") for line in report.splitlines() if "|" in line]
        self.assertEqual(
            [(row[1], row[2], row[8], row[10]) for row in rows[2:]],
            [
                ("eve", "4", "-", "-"),
                ("torch.compile", "4", "2.50", "0.25"),
                ("eve", "2", "-", "-"),
                ("eager", "2", "1.25", "0.25"),
            ],
        )

    def test_executables_are_shown_the_environment_of_this_python(self):
        self.prepare({"echo": 'echo "<$VIRTUAL_ENV>"'})
        self.assertIn(f"<{sys.prefix}>", self.check("--parts=self-test", status=0, VIRTUAL_ENV=""))

    def check_ranks(self, cards):
        self.prepare({"echo": 'echo "<$*>"'})
        launcher = f"--launcher={BIN}/eve-sim --cards={cards}"
        report = self.check("--parts=collectives,mesh,scaling", launcher)
        self.assertIn("**PASS** parity of dp", report)
        self.assertIn("**FAIL** parity of tp", report)
        runs = (self.folder / "meshes").read_text().splitlines()
        return report, sorted(run.partition(" --out")[0] for run in runs)

    def test_several_cards_share_the_recorded_batches(self):
        report, runs = self.check_ranks(6)
        self.assertEqual(runs, ["dp --grad-accum 4 --nproc=4", "tp --grad-accum 8 --nproc=4"])
        self.assertIn("<self-test --nproc=6>", report)
        self.assertIn("6 cards train 1.00 times as fast as one", report)
        self.assertNotIn("SKIP", report)

    def test_one_card_is_shared_and_the_rest_is_skipped(self):
        report, runs = self.check_ranks(1)
        self.assertEqual(runs, ["dp --grad-accum 8 --nproc=2", "tp --grad-accum 16 --nproc=2"])
        for text in ("<self-test --nproc=2>", "<self-test --collectives=nccl>", "**SKIP** scaling"):
            self.assertIn(text, report)

    def test_a_missing_compiler_is_named(self):
        self.prepare({})
        for compiler, is_named in ((self.folder / "cc", True), (sys.executable, False)):
            report = self.check("--parts=machine", status=0, CC=str(compiler))
            self.assertEqual("needs a C compiler" in report, is_named)
            self.assertNotIn("need glibc", report)

    def test_races_are_sought_only_in_generated_kernels(self):
        self.prepare({})
        self.check("--parts=sanitizer")
        commands = (self.folder / "bin/sanitized").read_text().splitlines()
        filtered = {line.split()[1] for line in commands if "--kernel-name kns=_phase" in line}
        self.assertEqual(filtered, {"racecheck", "synccheck"})

    def test_a_program_that_hangs_is_stopped(self):
        self.prepare({"stuck": "sleep 100000"})
        report = self.check("--parts=self-test", "--minutes=0.1")
        self.assertRegex(report, r"FAIL\*\* self-test in stuck: (stopped after|no time)")
