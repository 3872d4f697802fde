"""How long a save holds training up, beside a plain copy of the same bytes."""

import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from scaling import DENSE
from sides import MIB, announce, spread
from table import format_table
from trainer import TrainerError

# A virtual machine hands freed memory back to its host within seconds, and it is then far slower to
# touch. A save meets such memory, so the plain copy must not get what a trainer has just freed.
SETTLE_SECONDS = 8
SAVED = re.compile(r"Saved (\S+) in ([\d.]+)s, of which training waited ([\d.]+)s")


def time_save(command: list[str]) -> tuple[float, float]:
    """The seconds that training waited for its first save, and those of the whole write."""
    with (
        tempfile.TemporaryDirectory(prefix="eve-bench-") as out,
        subprocess.Popen([*command, f"--out={out}"], stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            for line in process.stdout or ():
                if found := SAVED.match(line):
                    return float(found[3]), float(found[2])
        finally:
            process.kill()
            process.communicate()  # The ranks have gone when their output ends.
    raise TrainerError("the run ended before it saved")


def time_copies(size: int) -> tuple[float, float]:
    """Into new memory, as a save must, and then into the same again. NumPy asks for huge pages."""
    source, target = np.ones(size, np.uint8), np.empty(size, np.uint8)
    time.sleep(SETTLE_SECONDS)
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        np.copyto(target, source)
        seconds.append(time.perf_counter() - start)
    return seconds[0], seconds[1]


def compare_checkpoint(threads: int, rounds: int) -> None:
    size = 12 * DENSE.parameters  # Weights and Adam's two moments.
    lines = []
    with tempfile.TemporaryDirectory(prefix="eve-bench-") as folder:
        program, data = Path(folder) / DENSE.model, DENSE.write_data(Path(folder))
        subprocess.run([*DENSE.compile_command, "-o", program], check=True)
        command = [str(program), f"--data={data}", "--grad-accum=1", "--save-every=3"]
        for ranks in (1, 2):
            job = [*command, f"--nproc={ranks}", f"--threads={max(threads // ranks, 1)}"]
            turns = [(*time_save(job), *time_copies(size)) for _ in range(rounds)]
            held, whole, fresh, again = zip(*turns, strict=True)
            times = {"training waits": held, "plain copy": fresh, "into used memory": again}
            times["whole write"] = whole
            lines.append(
                {"ranks": str(ranks), "MiB": f"{size / MIB:.0f}"}
                | {f"{key}, ms": spread([1000 * s for s in each], 0) for key, each in times.items()}
                | {"wait / copy": f"{statistics.median(held) / statistics.median(fresh):.2f}"}
            )
    announce("checkpoint", DENSE)
    print(format_table(lines), flush=True)
