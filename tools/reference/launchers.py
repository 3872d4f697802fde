"""Train under each real launcher, and expect the very bits of a run under --nproc."""

import contextlib
import json
import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILER = Path(os.environ.get("EVE_BIN", ROOT / "build/bin")) / "eve-compile"
SIZES = {"n_layer": 1, "n_embd": 32, "n_head": 2, "block_size": 16, "batch_size": 2}
RANKS = 4
# Only ends a job that hangs.
TIMEOUT_SECONDS = 600
# From the block that RFC 2544 sets aside for tests. Only the two namespaces have them.
ADDRESSES = ("198.18.0.1", "198.18.0.2")

Words = list[str]


class UnavailableError(Exception):
    """This machine cannot run a check."""


def run(*commands: Words) -> None:
    """Run the commands at once. All must succeed."""
    with contextlib.ExitStack() as stack:
        logs = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in commands]
        processes = [
            subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            for words, log in zip(commands, logs, strict=True)
        ]
        for process in processes:
            stack.callback(process.terminate)
        for words, process, log in zip(commands, processes, logs, strict=True):
            if process.wait(TIMEOUT_SECONDS) != 0:
                log.seek(0)
                raise RuntimeError(f"{shlex.join(words)}\n{log.read()[-3000:]}")


def find(program: str) -> str:
    """Beside this Python, or on the path."""
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if path := shutil.which(program, path=folders):
        return path
    raise UnavailableError(f"{program} is not installed")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextlib.contextmanager
def two_machines() -> Iterator[list[Words]]:
    """Two network namespaces with a cable between them. Gives the words that enter each."""
    ip, names = find("ip"), [f"eve-{os.getpid()}-{index}" for index in (0, 1)]
    with contextlib.ExitStack() as stack:
        try:
            for name in names:
                run([ip, "netns", "add", name])
                stack.callback(run, [ip, "netns", "delete", name])
            cable = f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}"
            run([ip, *cable.split()])
        except RuntimeError as error:
            raise UnavailableError(f"network namespaces need root and veth: {error}") from error
        for name, address in zip(names, ADDRESSES, strict=True):
            for line in (
                f"address add {address}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                run([ip, "-n", name, *line.split()])
        yield [[ip, "netns", "exec", name] for name in names]


def count_wire_bytes(machine: Words) -> int:
    report = subprocess.check_output([*machine, find("ip"), "-json", "-s", "link", "show", "wire"])
    return int(json.loads(report)[0]["stats64"]["tx"]["bytes"])


def torchrun(*flags: str, ranks: int = RANKS) -> Words:
    return [find("torchrun"), "--no-python", f"--nproc-per-node={ranks}", *flags]


def under_torchrun(train: Words) -> None:
    run([*torchrun("--master-addr=127.0.0.1", f"--master-port={free_port()}"), *train])


def under_torchrun_c10d(train: Words) -> None:
    flags = ["--rdzv-backend=c10d", f"--rdzv-endpoint=127.0.0.1:{free_port()}"]
    run([*torchrun(*flags, "--local-addr=127.0.0.1"), *train])


def under_mpirun(train: Words) -> None:
    run([find("mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", str(RANKS), *train])


def under_deepspeed(train: Words) -> None:
    # With this address and no check, it never calls ssh.
    flags = ["--master_addr=127.0.0.1", f"--master_port={free_port()}", "--no_ssh_check"]
    with tempfile.NamedTemporaryFile("w") as hosts:
        print(f"localhost slots={RANKS}", file=hosts, flush=True)
        run([find("deepspeed"), f"--hostfile={hosts.name}", *flags, "--no_python", *train])


def across_machines(train: Words) -> None:
    job = [f"WORLD_SIZE={RANKS}", f"MASTER_ADDR={ADDRESSES[0]}", "MASTER_PORT=29500"]
    with two_machines() as machines:
        ranks = [[*machines[rank * 2 // RANKS], "env", f"RANK={rank}"] for rank in range(RANKS)]
        run(*([*rank, *job, *train] for rank in ranks))
        weights = Path(train[-1], "model.safetensors").stat().st_size
        if (sent := count_wire_bytes(machines[1])) < weights:
            raise RuntimeError(f"{sent} bytes crossed the network, too few for the gradients")


def across_machines_with_restart(train: Words) -> None:
    """The first attempt stops early and fails, and leaves its address in torchrun's store."""
    script = '[ "$TORCHELASTIC_RESTART_COUNT" = 0 ] || exec "$@"; "$@" --stop-at-step 3; exit 1'
    flags = ["--nnodes=2", f"--master-addr={ADDRESSES[0]}", "--max-restarts=1"]
    job = ["sh", "-c", script, "sh", *train, "--resume"]
    with two_machines() as machines:
        run(
            *(
                [*machine, *torchrun(*flags, f"--node-rank={index}", ranks=RANKS // 2), *job]
                for index, machine in enumerate(machines)
            )
        )


def across_machines_c10d(train: Words) -> None:
    flags = ["--nnodes=2", "--rdzv-backend=c10d", f"--rdzv-endpoint={ADDRESSES[0]}:29400"]
    with two_machines() as machines:
        agents = []
        for machine, address in zip(machines, ADDRESSES, strict=True):
            own = [f"--local-addr={address}", f"--rdzv-conf=is_host={address == ADDRESSES[0]}"]
            agents.append([*machine, *torchrun(*flags, *own, ranks=RANKS // 2), *train])
        run(*agents)


CHECKS: dict[str, Callable[[Words], None]] = {
    "torchrun": under_torchrun,
    "torchrun-c10d": under_torchrun_c10d,
    "mpirun": under_mpirun,
    "deepspeed": under_deepspeed,
    "two-machines": across_machines,
    "two-machines-torchrun-restart": across_machines_with_restart,
    "two-machines-torchrun-c10d": across_machines_c10d,
}


def read_result(out: Path) -> tuple[list[float], bytes]:
    lines = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    return [line["loss"] for line in lines], (out / "model.safetensors").read_bytes()


def check(name: str, train: Words, folder: Path) -> str:
    try:
        CHECKS[name]([*train, str(folder / name)])
    except UnavailableError as error:
        return f"skipped: {error}"
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        return f"FAILED: {error}"
    if read_result(folder / name) != read_result(folder / "nproc"):
        return "FAILED: its losses or weights are not those of --nproc"
    return "passed"


def main(names: list[str]) -> int:
    if not set(names) <= set(CHECKS):
        print(f"usage: ./dev parity launchers [{'|'.join(CHECKS)}]...", file=sys.stderr)
        return 0 if {"-h", "--help"} & set(names) else 2
    failed = False
    with tempfile.TemporaryDirectory(prefix="eve-launchers-") as name:
        folder = Path(name)
        model, data = folder / "tiny", folder / "data.bin"
        flags = [f"-D{const}={value}" for const, value in SIZES.items()]
        run([str(COMPILER), f"{ROOT}/models/tiny.dsl", *flags, "--no-self-test", f"-o={model}"])
        data.write_bytes(b"".join(bytes([byte, 0]) for byte in random.Random(0).randbytes(5000)))
        train = [str(model), f"--data={data}", "--max-steps=6", "--warmup-steps=1", "--out"]
        run([*train, str(folder / "nproc"), f"--nproc={RANKS}"])
        for chosen in names or CHECKS:
            outcome = check(chosen, train, folder)
            print(f"launchers: {chosen}: {outcome}", flush=True)
            failed |= outcome.startswith("FAILED")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
