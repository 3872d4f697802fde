"""`self-test` passes where the kernels are right, and names the family of one that is not."""

import shutil

from harness import BIN, INPUTS, TestCase, compiled, run

FAMILIES = (
    "starting values",
    "rows and embedding",
    "attention",
    "routing and experts",
    "dots and chunked loss",
    "norm, clip and update",
)
COLLECTIVES = {
    f"{kind} over dp" for kind in ("all_reduce", "reduce_scatter", "all_gather", "all_to_all")
}
MODEL = INPUTS / "small_noisy.dsl"


def with_self_test(*flags):
    return compiled(MODEL, *flags, self_test=True)


def subjects(output, verdict):
    return {line[6:34].strip() for line in output.splitlines() if line.startswith(verdict + " ")}


class SelfTest(TestCase):
    def test_on_the_cpu(self):
        for precision in ("fp32", "fp16"):
            with self.subTest(precision):
                output = run(with_self_test(f"--precision={precision}"), "self-test").stdout
                self.assertEqual(subjects(output, "ok"), set(FAMILIES))

    def test_on_a_card(self):
        output = run(BIN / "eve-sim", with_self_test("--target=cuda"), "self-test").stdout
        mixes = ("fp32 to fp32", "bf16 to bf16", "bf16 to fp32")
        libraries = {"copies", *(f"cuBLASLt, {mix}" for mix in mixes)}
        self.assertEqual(subjects(output, "ok"), libraries | set(FAMILIES))
        self.assertIn("4 of 4 entries run as graphs", output)

    def check_collectives(self, *command):
        output = run(*command, "--message-size=1").stdout
        self.assertLessEqual(COLLECTIVES | set(FAMILIES), subjects(output, "ok"))
        return output

    def test_of_several_cpu_ranks(self):
        output = self.check_collectives(
            with_self_test("--precision=fp32"), "self-test", "--nproc=3"
        )
        self.assertIn("Collectives go through shared memory", output)
        self.assertRegex(output, "all_gather over dp of 1.* MiB: .* GB/s")

    def test_of_several_cards(self):
        command = (with_self_test("--target=cuda"), "self-test")
        for cards, flag, route in (
            (3, "--nproc=3", "NCCL 2.28"),
            (1, "--nproc=2", "the host"),
            (1, "--collectives=nccl", "NCCL 2.28"),
        ):
            with self.subTest(flag):
                output = self.check_collectives(BIN / "eve-sim", f"--cards={cards}", *command, flag)
                self.assertIn(f"Collectives go through {route}", output)

    def test_a_wrong_kernel_fails_its_own_family(self):
        program = shutil.copy(with_self_test("--target=cuda"), self.folder / "program")
        # In this model and the probe, only the optimizer and normal() take exact square roots.
        program.write_bytes(program.read_bytes().replace(b"sqrt.rn.f32", b"abs.f32    "))
        output = run(BIN / "eve-sim", program, "self-test", status=1).stdout
        self.assertIn("norm, clip and update", subjects(output, "FAIL"))
        self.assertIn("attention", subjects(output, "ok"))

    def test_it_can_be_left_out(self):
        self.assertIn("--no-self-test", run(compiled(MODEL), "self-test", status=1).stderr)
