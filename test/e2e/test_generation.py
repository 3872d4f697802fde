"""Generation with caches writes what running the whole block for each token does."""

import json

from harness import BIN, INPUTS, TestCase, compiled, defines, random_tokens, run, write_tokens

MODEL = INPUTS / "remembering.dsl"
BLOCK, VOCABULARY = 70, 23


class Generation(TestCase):
    def setUp(self):
        super().setUp()
        self.data = write_tokens(self.folder / "data.bin", random_tokens(3 * BLOCK, VOCABULARY))
        self.out = self.folder / "run"
        run(compiled(MODEL), "--data", self.data, "--max-steps=1", "--out", self.out)

    def sample(self, *program, prompt, count=BLOCK):
        ids = ",".join(map(str, random_tokens(prompt, VOCABULARY)))
        flags = ["--init-from", self.out, f"--prompt-ids={ids}", f"--max-tokens={count}"]
        return run(program[0], *program[1:], *flags)

    def assertSameSamples(self, *program, prompts=(2, 9)):
        """A short prompt is taken a token at a time. Each sample runs past the end of the block."""
        for prompt in prompts:
            expected = self.sample(compiled(MODEL, "-Dcached=0"), "generate", prompt=prompt)
            self.assertRegex(expected.stderr, r"remembering.dsl:\d+:\d+: .* no cache serves")
            self.assertGreater(len(set(expected.stdout.split())), VOCABULARY / 2)
            self.assertEqual(self.sample(*program, prompt=prompt).stdout, expected.stdout)

    def test_on_the_cpu(self):
        self.assertSameSamples(compiled(MODEL), "generate", "--check-memory=guard")

    def test_on_a_card(self):
        program = compiled(MODEL, "--target=cuda", "--precision=fp32")
        self.assertSameSamples(BIN / "eve-sim", program, "generate", prompts=[9])

    def test_on_a_mesh(self):
        program = compiled(MODEL, "--mesh=tp=2,ep=2", "--zero=3")
        self.assertSameSamples(program, "generate", "--nproc=4", "--threads=1", prompts=[9])

    def test_caches_are_neither_saved_nor_counted_in_training(self):
        facts = [
            json.loads(run(program, "info", "--json").stdout)
            for program in (compiled(MODEL), compiled(MODEL, "-Dcached=0"))
        ]
        self.assertEqual(facts[0]["bytes"]["state"], facts[1]["bytes"]["state"])
        saved = list(self.out.glob("**/*.safetensors"))
        self.assertGreater(len(saved), 1)
        self.assertFalse([path for path in saved if b'"cache.' in path.read_bytes()])

    def test_a_model_that_is_not_causal_only_trains(self):
        program, where = self.folder / "both-ways", r"remembering.dsl:15:\d+: .*not causal"
        flags = [*defines(causal=0, block_size=8), "--no-self-test", "-o", program]
        self.assertRegex(run(BIN / "eve-compile", MODEL, *flags).stderr, where)
        out = self.folder / "other"
        run(program, "--data", self.data, "--max-steps=1", "--out", out)
        self.assertRegex(run(program, "generate", "--init-from", out, status=1).stderr, where)
