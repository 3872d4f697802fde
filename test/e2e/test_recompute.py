"""Recomputation saves memory and changes no result."""

import json
import os
import subprocess

from harness import BIN, MODELS, TestCase, compiled, defines, random_tokens, run, write_tokens
from comparison import Answer, judge
from meshes import SHARE, STAND_STILL

MIB = 1 << 20
SMALL = defines(n_layer=2, n_embd=32, n_head=2, ffn_size=48, vocab_size=256, block_size=32)
# Its activations outweigh all else.
WIDE_BATCH = [
    MODELS / "llama.dsl",
    *defines(n_layer=8, n_embd=128, n_head=2, ffn_size=512, vocab_size=256),
    *defines(block_size=64, batch_size=64, grad_accum=1),
]


class Results(TestCase):
    def check(self, model, *flags, ranks=1):
        data = write_tokens(self.folder / "data.bin", random_tokens(2000, 256))

        def train(choice, *settings):
            out = self.folder / f"{choice}-{len(settings)}"
            program = compiled(MODELS / model, *SMALL, *flags, f"--recompute={choice}")
            run(program, "--data", data, "--out", out, f"--nproc={ranks}", *settings)
            return out

        steps = ("--max-steps=3", "--grad-accum=2", "--warmup-steps=0", "--lr=1e-3")
        saved = Answer(train("none", *STAND_STILL) / "model.safetensors", train("none", *steps))
        # Other fusions add up a gain's gradient in another order.
        for choice in ("auto", "layers"):
            self.assertTrue(*judge(saved, train(choice, *steps), SHARE))

    def test_on_a_mesh(self):
        sizes = defines(num_experts=4, batch_size=2)
        self.check("eve_moe.dsl", *sizes, "--mesh=tp=2,ep=2", "--zero=3", ranks=4)

    def test_dropout_keeps_its_masks(self):
        self.check("gpt2.dsl", *defines(embd_pdrop=0.5, resid_pdrop=0.5, attn_pdrop=0.5))

    def test_tokens_keep_their_experts_and_the_router_its_gradient(self):
        self.check("eve_moe.dsl", *defines(num_experts=4, batch_size=2))

    def test_adapters_on_a_frozen_body(self):
        self.check("olmoe_adapter.dsl", *defines(num_experts=4, top_k=2))


class Memory(TestCase):
    def report(self, *flags):
        return json.loads(
            run(BIN / "eve-compile", *WIDE_BATCH, *flags, "--report", "--json").stdout
        )

    def measure_peak(self, flag):
        data = write_tokens(self.folder / "data.bin", random_tokens(2000, 256))
        command = [compiled(*WIDE_BATCH, flag), "--data", data, "--out", self.folder / flag]
        process = subprocess.Popen(
            [*command, "--max-steps=1", "--warmup-steps=0"], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 0)
        return 1024 * usage.ru_maxrss

    def test_the_peak_falls_as_the_report_says(self):
        peaks = []
        for choice in ("none", "auto", "layers"):
            flag = f"--recompute={choice}"
            peaks.append(self.measure_peak(flag))
            self.assertAlmostEqual(self.report(flag)["peak_bytes"] / peaks[-1], 1, delta=0.05)
        self.assertLess(peaks[1], 0.8 * peaks[0])
        self.assertLess(peaks[2], 0.5 * peaks[1])

    def test_a_budget_is_met_with_no_more_work_than_it_needs(self):
        work = []
        for budget in (250, 180):
            report = self.report(f"--memory={budget}MiB")
            self.assertLessEqual(report["peak_bytes"], budget * MIB)
            self.assertGreater(report["peak_bytes"], 0.85 * budget * MIB)
            work.append(report["step"]["recomputed_flops"])
        self.assertLess(work[0], work[1])
        self.assertLess(work[1], self.report("--recompute=layers")["step"]["recomputed_flops"])
