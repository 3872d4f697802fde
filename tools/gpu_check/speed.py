"""The part that measures: tokens/s, peak memory and kernels' times, beside PyTorch."""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from comparison import read_metrics
from session import Outcome, Session
from table import format_table

TARGET_SPEED, TARGET_MEMORY = 1.3, 0.6
OUT_OF_MEMORY = ("not enough memory", "out of memory")
PROFILED_STEPS = 3
MIB, GIB = 1 << 20, 1 << 30


@dataclass
class Result:
    side: str
    batch: int
    tokens_per_s: float
    last_loss: float
    tensor_bytes: int  # by the side's own account
    card_bytes: int = 0  # by nvidia-smi's, or 0
    kernels: str = ""


Attempt = tuple[Outcome, Result | None]


def read_used_bytes() -> list[int]:
    """Of each card, or nothing if nvidia-smi cannot say."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    try:
        answer = subprocess.check_output(query, stderr=subprocess.DEVNULL, timeout=3)
        return [MIB * int(used) for used in answer.split()]
    except (OSError, subprocess.SubprocessError, ValueError):
        return []


@contextlib.contextmanager
def watch_memory() -> Iterator[list[int]]:
    """Collect how far the cards' use has risen. Both sides keep what they take, so samples do."""
    rises, before, done = [0], read_used_bytes(), threading.Event()

    def sample() -> None:
        while before and not done.wait(0.25):
            rises.extend(now - then for now, then in zip(read_used_bytes(), before, strict=False))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield rises
    finally:
        done.set()


def train_eve(session: Session, batch: int, steps: int, *flags: str) -> tuple[Outcome, Path]:
    out = session.files / "speed/run"
    shutil.rmtree(out, ignore_errors=True)
    settings = ("--data=speed/data.bin", "--grad-accum=1", "--save-every=0", f"--max-steps={steps}")
    program = session.manifest.race.program(batch)
    return session.run_program(program, *settings, *flags, "--out", out, share=0.5), out


def time_eve(session: Session, batch: int, *flags: str) -> Attempt:
    race = session.manifest.race
    outcome, out = train_eve(session, batch, race.warm_steps + race.timed_steps, *flags)
    if outcome.problem:
        return outcome, None
    steps = read_metrics(out)[race.warm_steps :]
    if any(step.get("skipped") for step in steps):
        return Outcome(outcome.output, "a gradient was not finite"), None
    speed = statistics.harmonic_mean([step["tokens_per_s"] for step in steps])
    info = json.loads(session.run(session.files / race.program(batch), "info", "--json").output)
    return outcome, Result("eve", batch, speed, steps[-1]["loss"], info["peak_bytes"])


def time_pytorch(session: Session, side: str, batch: int, share: float) -> Attempt:
    race, answer = session.manifest.race, session.files / f"speed/{side}-{batch}.json"
    outcome = session.run(
        *(sys.executable, Path(__file__).with_name("peer.py"), race.model, *race.defines(batch)),
        *(f"--warm={race.warm_steps}", f"--steps={race.timed_steps}", f"--answer={answer}"),
        *(f"--device={race.torch_device}", *(["--compile"] if side == "torch.compile" else [])),
        share=share,
        environment={"TORCHINDUCTOR_CACHE_DIR": str(session.files / "inductor")},
    )
    # It answers before it profiles, so a failure after that loses only the kernels' times.
    if not answer.exists():
        return outcome, None
    return outcome, Result(side, batch, **json.loads(answer.read_text()))


def measure(
    session: Session, side: str, batches: list[int], attempt: Callable[[int], Attempt]
) -> list[Result]:
    """The result at the first of `batches` that fits, if there is one."""
    for batch in batches:
        with watch_memory() as rises:
            outcome, result = attempt(batch)
        subject = f"timing {side} at batch {batch}"
        if result:
            result.card_bytes = max(rises)
            session.judge("PASS", subject, f"{result.tokens_per_s:,.0f} tokens/s")
            return [result]
        if batch == batches[-1] or not any(sign in outcome.output for sign in OUT_OF_MEMORY):
            session.judge("FAIL", subject, outcome.problem)
            session.quote(outcome.output)
            break
        session.write(f"- {side} runs out of memory at batch {batch}")
    return []


def format_share(ours: int, theirs: int) -> str:
    return f"{ours / theirs:.2f}" if ours and theirs else "-"


def write_table(session: Session, results: list[Result]) -> None:
    """Sides are compared only at one batch size."""
    eve = {result.batch: result for result in results if result.side == "eve"}
    lines = []
    for result in results:
        ours = eve.get(result.batch) if result.side != "eve" else None
        flops = result.tokens_per_s * session.manifest.race.flops_per_token
        lines.append(
            {
                "side": result.side,
                "batch": str(result.batch),
                "tokens/s": f"{result.tokens_per_s:,.0f}",
                "TFLOP/s": f"{flops / 1e12:.1f}",
                "card GiB": f"{result.card_bytes / GIB:.2f}" if result.card_bytes else "-",
                "tensors GiB": f"{result.tensor_bytes / GIB:.2f}" if result.tensor_bytes else "-",
                "last loss": f"{result.last_loss:.3f}",
                "eve's speed": f"{ours.tokens_per_s / result.tokens_per_s:.2f}" if ours else "-",
                "eve's card": format_share(ours.card_bytes if ours else 0, result.card_bytes),
                "eve's tensors": format_share(
                    ours.tensor_bytes if ours else 0, result.tensor_bytes
                ),
            }
        )
    session.write(f"\n{format_table(lines)}\n")
    session.write(
        f"The target is {TARGET_SPEED} times the speed of torch.compile, in at most "
        f"{TARGET_MEMORY} of its memory. `card` is the peak by nvidia-smi, and `tensors` is eve's "
        "plan or PyTorch's peak allocation.\n"
    )
    if session.manifest.race.model == "eve_moe":
        session.write(
            "Routing breaks Dynamo's graph inside the reference's loop over layers, so its final "
            "norm and head run eagerly under torch.compile too.\n"
        )


def profile_eve(session: Session, result: Result) -> None:
    outcome, _ = train_eve(session, result.batch, 1 + PROFILED_STEPS, "--profile")
    session.judge("FAIL" if outcome.problem else "PASS", "profiling eve", outcome.problem)
    if outcome.problem:
        session.quote(outcome.output)
    else:
        table = outcome.output[outcome.output.rfind("\n", 0, outcome.output.find("share")) + 1 :]
        result.kernels = f"Milliseconds in {PROFILED_STEPS} steps:\n{table}"


def run_race(session: Session) -> None:
    race = session.manifest.race
    sizes = ", ".join(
        f"{name} {size}" for name, size in race.consts.items() if name != "batch_size"
    )
    session.write(f"{race.model} in bf16 ({sizes}); {race.timed_steps} steps are timed.\n")
    if session.launcher or race.torch_device != "cuda":
        session.write("**This is a rehearsal: its figures mean nothing.**\n")

    def measure_eve(batches: list[int]) -> list[Result]:
        return measure(session, "eve", batches, lambda batch: time_eve(session, batch))

    def measure_pytorch(side: str, batches: list[int], share: float) -> list[Result]:
        return measure(session, side, batches, lambda n: time_pytorch(session, side, n, share))

    results = measure_eve(race.batches)
    for result in results:
        profile_eve(session, result)
    eve_batch = results[0].batch if results else 0
    batches = [batch for batch in race.batches if batch <= eve_batch] or race.batches
    for side, share in (("torch.compile", 0.75), ("eager", 0.8)):
        for peer in measure_pytorch(side, batches, share):
            if eve_batch and all(result.batch != peer.batch for result in results):
                results += measure_eve([peer.batch])
            results.append(peer)

    if results:
        write_table(session, results)
    for result in results:
        if result.kernels:
            session.write(f"### Kernels of {result.side} at batch {result.batch}\n")
            session.write("\n".join(["```", *result.kernels.splitlines()[:80], "```", ""]))
