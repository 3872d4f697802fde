"""The parts that use several ranks: collectives, parity on meshes, and scaling."""

from correctness import in_parallel, report_parity, report_self_test
from manifest import Layout
from session import Outcome, Session
from speed import Result, measure, time_eve

ONE_CARD = "it needs two cards"


def run_collectives(session: Session) -> None:
    runs = {f"collectives of {session.cards} cards": f"--nproc={session.cards}"}
    if session.cards == 1:
        session.judge("SKIP", "NCCL between cards", ONE_CARD)
        runs = {
            "collectives of two ranks that share the card": "--nproc=2",
            "NCCL with one rank": "--collectives=nccl",
        }
    for program in session.manifest.self_tests[:1]:
        for subject, flag in runs.items():
            outcome = session.run_program(program, "self-test", flag, share=0.9)
            report_self_test(session, subject, outcome)


def count_ranks(layout: Layout, cards: int) -> int:
    """As many as have a card each and divide the recorded batches, but enough for the layout."""
    most = min(1 << (cards.bit_length() - 1), layout.data_ranks * layout.tp)
    return max(2, layout.ep * layout.tp, most)


def run_layouts(session: Session) -> None:
    cards, layouts = session.cards, session.manifest.layouts

    def train(layout: Layout) -> Outcome:
        ranks, options = count_ranks(layout, cards), list(layout.problem.options)
        at = options.index("--grad-accum") + 1
        options[at] = str(int(options[at]) * layout.data_ranks * layout.tp // ranks)
        flags = (*options, f"--nproc={ranks}", "--out", layout.folder / "product")
        return session.run_program(layout.folder / "program", *flags, share=0.6)

    # NCCL's kernels spin while they wait, so jobs that use it take turns.
    outcomes = in_parallel(train, layouts) if cards == 1 else ((one, train(one)) for one in layouts)
    for layout, outcome in outcomes:
        ranks = count_ranks(layout, cards)
        name = f"{layout.name} on {ranks} ranks" + (", through the host" if ranks > cards else "")
        report_parity(session, name, layout.problem, layout.folder / "product", outcome)


def run_scaling(session: Session) -> None:
    def time_ranks(ranks: int, batches: list[int]) -> list[Result]:
        side = f"eve on {ranks} of {session.cards} cards"
        return measure(session, side, batches, lambda n: time_eve(session, n, f"--nproc={ranks}"))

    if session.cards == 1:
        session.judge("SKIP", "scaling", ONE_CARD)
        return
    for many in time_ranks(session.cards, session.manifest.race.batches):
        for one in time_ranks(1, [many.batch]):
            gain = many.tokens_per_s / one.tokens_per_s
            session.write(
                f"\n{session.cards} cards train {gain:.2f} times as fast as one, which is "
                f"{gain / session.cards:.0%} of linear."
            )
