"""The parts that check results: self-test, parity and compute-sanitizer."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from comparison import Answer, MismatchError, judge
from manifest import Problem
from session import Outcome, Session

SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck", "initcheck")
# The library's kernels synchronise in ways that these two tools can mistake for faults.
OUR_KERNELS_ONLY = dict.fromkeys(("racecheck", "synccheck"), ("--kernel-name", "kns=_phase"))
# Each process takes about half a gigabyte of the card, and a core while the driver compiles.
JOBS = min(6, os.cpu_count() or 1)

Item = TypeVar("Item")


def in_parallel(
    run: Callable[[Item], Outcome], items: Sequence[Item]
) -> Iterator[tuple[Item, Outcome]]:
    pool = ThreadPoolExecutor(JOBS)
    try:
        yield from zip(items, pool.map(run, items), strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def report_self_test(session: Session, subject: str, outcome: Outcome) -> None:
    session.judge("FAIL" if outcome.problem else "PASS", subject, outcome.problem)
    session.quote(outcome.output)


def run_self_tests(session: Session) -> None:
    def run(program: str) -> Outcome:
        return session.run_program(program, "self-test")

    for program, outcome in in_parallel(run, session.manifest.self_tests):
        report_self_test(session, f"self-test in {Path(program).name}", outcome)


def compare(session: Session, problem: Problem, out: Path) -> tuple[bool, str]:
    folder = session.files / problem.folder
    answer = Answer(
        folder / "init.safetensors",
        folder / "reference",
        frozenset(problem.frozen),
        problem.tolerance,
    )
    try:
        return judge(answer, session.files / out)
    except (MismatchError, OSError, ValueError) as error:
        return False, str(error)


def report_parity(
    session: Session, name: str, problem: Problem, out: Path, outcome: Outcome
) -> None:
    passed, detail = (False, outcome.problem) if outcome.problem else compare(session, problem, out)
    session.judge("PASS" if passed else "FAIL", f"parity of {name}", detail)
    if outcome.problem:
        session.quote(outcome.output)


def run_parity(session: Session) -> None:
    def train(problem: Problem) -> Outcome:
        out = problem.folder / "product"
        # One that hangs must leave time for the others.
        return session.run_program(
            problem.folder / "program", *problem.options, "--out", out, share=0.6
        )

    for problem, outcome in in_parallel(train, session.manifest.problems):
        report_parity(session, problem.name, problem, problem.folder / "product", outcome)


def find_sanitizer() -> str | None:
    toolkits = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    toolkits += sorted(Path("/usr/local").glob("cuda*"))
    folders = [*os.get_exec_path(), *(str(toolkit / "bin") for toolkit in toolkits)]
    return shutil.which("compute-sanitizer", path=os.pathsep.join(folders))


def run_sanitizer(session: Session) -> None:
    sanitizer = find_sanitizer()
    if not sanitizer or session.launcher:
        reason = "it needs a real card" if sanitizer else "install the CUDA toolkit, which has it"
        session.judge("SKIP", "compute-sanitizer", reason)
        return

    def run(task: tuple[str, Problem]) -> Outcome:
        tool, problem = task
        return session.run(
            *(sanitizer, "--tool", tool, "--error-exitcode", 99, "--print-limit", 5),
            *("--report-api-errors", "no"),  # cuBLASLt probes the driver with calls that may fail.
            *OUR_KERNELS_ONLY.get(tool, ()),
            *(session.files / problem.folder / "program", *problem.options),
            *("--stop-at-step", 1, "--check-memory", "guard", "--out", problem.folder / tool),
            share=0.8,
        )

    problems = [problem for problem in session.manifest.problems if problem.sanitize]
    tasks = [(tool, problem) for tool in SANITIZER_TOOLS for problem in problems]
    for (tool, problem), outcome in in_parallel(run, tasks):
        verdict = "FAIL" if outcome.problem else "PASS"
        session.judge(verdict, f"{tool} of {problem.name}", outcome.problem)
        if outcome.problem:
            session.quote(outcome.output)
