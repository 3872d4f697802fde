"""Any module can be an expert, on any mesh."""

from harness import INPUTS, run
from meshes import Layout, MeshTestCase
from simulated import SIM


class UnusualExperts(MeshTestCase):
    model = INPUTS / "unusual_experts.dsl"

    def test_train_as_on_one_rank(self):
        self.check([Layout(ep=3), Layout(ep=2, tp=2)], accumulation=2)

    def test_train_on_two_cards(self):
        program = Layout(ep=2).build(self.model, "--target=cuda", "--precision=fp32")
        out = self.folder / "cards"
        run(SIM, *program, "--data", self.data, "--out", out, "--grad-accum=3")
        self.assertSameRun(out, self.train_alone(batches=6))
