"""Check each parameter's gradient against central differences, in the fp64 interpreter."""

import math
import random
import re
import sys

from interpret import fill_variable, run

STEP = 0.02
# The interpreter prints six digits.
TOLERANCE, NOISE = 5e-3, 1e-5 / STEP

Variables = dict[str, list[float]]


def run_entry(module: str, entry: str, variables: Variables) -> Variables:
    given = {name: ", ".join(map(spell, values)) for name, values in variables.items()}
    filled = "\n".join(fill_variable(line, given) for line in module.splitlines())
    printed = run(["eve-opt", f"-eve-interpret=entries={entry}", "-o", "/dev/null"], filled)
    stored = re.findall(r"@(\S+) = \[(.*)\]", printed)
    return {name: [float(number) for number in values.split(",")] for name, values in stored}


def spell(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.12e}"


def check(model: str) -> None:
    module = run(["eve-opt"], run(["eve-compile", model, "--emit", "autodiff"]))
    shape = re.search(r"@input.tokens : i32\[batch=(\d+), pos=(\d+)\]", module)
    assert shape
    count, rng = int(shape[1]) * int(shape[2]), random.Random(0)
    start = run_entry(module, "init", {}) | {
        "input.tokens": [rng.randrange(256) for _ in range(count)],
        "input.targets": [rng.randrange(256) for _ in range(count)],
        "input.weights": [1 / count] * count,
    }
    stored = run_entry(module, "micro_step", start)
    gradients = {name[5:]: values for name, values in stored.items() if name.startswith("grad.")}
    assert gradients
    for name, gradient in gradients.items():
        slope = math.hypot(*gradient)
        losses = []
        for step in (STEP, -STEP):
            moved = [x + step * g / slope for x, g in zip(start[name], gradient, strict=True)]
            losses += run_entry(module, "micro_step", start | {name: moved})["output.loss"]
        measured = (losses[0] - losses[1]) / (2 * STEP)
        if not (slope > 10 * NOISE and abs(measured - slope) < TOLERANCE * slope + NOISE):
            sys.exit(f"{model}: {name} has the slope {measured}, but its gradient says {slope}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(argument)
