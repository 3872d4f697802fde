"""A card holds only the rounded form of a frozen weight, and no bit shows it."""

import json
import struct

from harness import read_steps, run
from recorded import Fixture
from simulated import CudaCase
from weights import read_raw

LORA = Fixture("llama_lora")
FROZEN = sorted(LORA.answer.frozen)
BRIEFLY = ("--max-steps=3", "--warmup-steps=0")


class Frozen(CudaCase):
    def lora(self, *flags):
        return self.build(*LORA.source, "--precision=bf16", *flags)

    def unfrozen(self):
        """It rounds each weight in each batch."""
        return self.lora("-Dfreeze_body=false")

    def assertKeepsTheImport(self, folder):
        imported, saved = read_raw(LORA.initial), read_raw(folder / "model.safetensors")
        for name in FROZEN:
            self.assertEqual(saved[name], imported[name], name)
            low_halves = [low for low, _ in struct.iter_unpack("<HH", imported[name][2])]
            self.assertTrue(any(low_halves), "rounding would change nothing")

    def test_it_follows_pytorch_and_saves_what_was_imported(self):
        self.assertKeepsTheImport(self.check_fixture("llama_lora", "bf16"))

    def test_it_gives_the_bits_of_rounding_each_time(self):
        programs = (self.lora(), self.unfrozen())
        for start in ([], ["--init-from", LORA.initial]):
            outs = [self.folder / f"run-{len(start)}-{index}" for index in range(2)]
            for program, out in zip(programs, outs, strict=True):
                run(*program, "--data", LORA.data, *BRIEFLY, *start, "--out", out)
            self.assertEqual(*(read_steps(out)[0]["loss"] for out in outs))

        weights = ("--init-from", outs[0])
        scoring = ("eval", *weights, "--data", LORA.data, "--json")
        self.assertEqual(*(json.loads(run(*each, *scoring).stdout)["loss"] for each in programs))
        sampling = ("generate", *weights, "--prompt-ids=1,2,3,4,5,6,7,8,9", "--max-tokens=12")
        self.assertEqual(*(run(*each, *sampling).stdout for each in programs))

        merged = [self.folder / f"merged-{index}" for index in range(2)]
        for (simulator, program), out in zip(programs, merged, strict=True):
            run(simulator, program, "export", *weights, "--out", out)
        self.assertEqual(*(read_raw(out / "model.safetensors") for out in merged))

    def test_a_resumed_run_goes_on_bit_for_bit(self):
        whole = LORA.train(self.lora(), self.folder / "whole", *BRIEFLY)
        out = LORA.train(self.lora(), self.folder / "cut", *BRIEFLY, "--stop-at-step=1")
        run(*self.lora(), "--data", LORA.data, "--resume", "--out", out)
        self.assertSameBits(whole, out)

    def test_shares_and_offload_change_no_loss(self):
        losses = []
        for index, flag in enumerate(("--zero=0", "--zero=3", "--offload=params")):
            flags = (*BRIEFLY, "--nproc=3", "--check-memory=guard")
            out = LORA.train(self.lora(flag), self.folder / f"run-{index}", *flags)
            self.assertKeepsTheImport(out)
            losses.append(read_steps(out)[0]["loss"])
        self.assertEqual(losses, losses[:1] * 3)

    def test_the_card_has_two_bytes_of_each_and_the_host_four(self):
        imported = read_raw(LORA.initial)
        wide = sum(len(imported[name][2]) for name in FROZEN)
        frozen, unfrozen = (
            json.loads(run(*program, "info", "--json").stdout)
            for program in (self.lora(), self.unfrozen())
        )
        self.assertEqual(frozen["host_bytes"], wide)
        self.assertEqual(frozen["bytes"]["parameters"], unfrozen["bytes"]["parameters"] - wide / 2)

    def test_generation_has_the_originals_on_the_card(self):
        path = self.folder / "profile.json"
        flags = ("generate", "--init-from", LORA.initial, "--prompt-ids=1,2", "--max-tokens=2")
        pinned = []
        for simulator, program in (self.lora(), self.unfrozen()):
            run(simulator, "--profile-json", path, program, *flags)
            calls = json.loads(path.read_text())["timeline"]
            pinned.append([call["bytes"] for call in calls if call["name"] == "cuMemHostAlloc"])
        self.assertTrue(pinned[0], "the staging ring is always pinned")
        self.assertEqual(*pinned)
