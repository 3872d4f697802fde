"""CUDA executables, run under eve-sim. slow_cuda.py has the cases that take minutes."""

from harness import compiled
from comparison import judge
from recorded import Fixture
from simulated import SIM, CudaCase


class Parity(CudaCase):
    def test_llama(self):
        for precision in ("fp32", "bf16"):
            with self.subTest(precision):
                self.check_fixture("llama-grouped", precision)

    def test_eve_moe(self):
        for precision in ("fp32", "bf16"):
            with self.subTest(precision):
                self.check_fixture("eve_moe", precision)


class SameBits(CudaCase):
    def setUp(self):
        super().setUp()
        self.fixture = Fixture("eve_moe")
        _, self.program = self.build(*self.fixture.source, "--precision=bf16")

    def train(self, name, *flags, machine=()):
        command = [SIM, *machine, self.program]
        return self.fixture.train(command, self.folder / name, "--stop-at-step=3", *flags)

    def test_with_and_without_graphs(self):
        self.assertSameBits(self.train("graphs"), self.train("eager", "--graphs=false"))

    def test_on_another_card_with_blocks_in_another_order_and_each_buffer_apart(self):
        machine = ["--card=sm_120", "--driver=12.8", "--seed=1"]
        other = self.train("other", "--check-memory=guard", machine=machine)
        self.assertSameBits(self.train("plain"), other)


class Checkpoints(CudaCase):
    def test_a_run_moves_to_the_cpu_and_back(self):
        fixture = Fixture("eve_moe")
        cuda, cpu = self.build(*fixture.source), [compiled(*fixture.source)]
        out = self.folder / "run"
        fixture.train(cuda, out, "--stop-at-step=3")
        fixture.train(cpu, out, "--resume", "--stop-at-step=17")
        fixture.train(cuda, out, "--resume")
        self.assertTrue(*judge(fixture.answer, out))


class SteadyStep(CudaCase):
    def test_allocates_nothing_and_never_leaves_the_card_idle(self):
        steps, graphs_in_a_step = 8, 5  # Forward and backward twice, and the update.
        flags = (f"--max-steps={steps}", "--grad-accum=2")
        sizes = {"n_embd": 16, "n_head": 2, "ffn_size": 8, "vocab_size": 16}
        sizes |= {"block_size": 8, "batch_size": 2}
        timeline = self.profile("eve_moe", sizes, *flags)["timeline"]
        launches = [i for i, call in enumerate(timeline) if call["kind"] == "graph_launch"]
        # The first two steps warm up and capture.
        launches = launches[-(steps - 2) * graphs_in_a_step :]
        self.assertEqual(len(launches), (steps - 2) * graphs_in_a_step)

        steady = timeline[launches[0] : launches[-1]]
        self.assertLessEqual({call["kind"] for call in steady}, {"graph_launch", "copy", "wait"})
        self.assertNotIn(0, [call["pending"] for call in steady if call["kind"] == "wait"])
        firsts, lasts = launches[::graphs_in_a_step], launches[4::graphs_in_a_step]
        for first, last in zip(firsts, lasts, strict=True):
            self.assertNotIn("wait", [call["kind"] for call in timeline[first:last]])
