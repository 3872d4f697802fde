"""Compare the library's Muon with torch.optim.Muon."""

from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import load_file
from torch import Tensor

import models
import train
from checkpoints import ROOT, Check, build, call

SIZES = {"n_layer": 1, "n_embd": 24, "n_head": 4, "n_kv_head": 2, "ffn_size": 43}
SIZES |= {"vocab_size": 37, "block_size": 32, "batch_size": 2}
STEPS, RATE, DECAY = 5, 0.02, 0.1
MODEL = f"""import "{ROOT}/models/llama.dsl"
freeze vectors
optimize matrices with Muon()
"""


def train_in_pytorch(initial: Path, tokens: Tensor) -> dict[str, Tensor]:
    model = models.build("llama", {name: str(value) for name, value in SIZES.items()})
    model.load(load_file(initial))
    matrices = [weight for weight in model.parameters() if weight.ndim == 2]
    optimizer = torch.optim.Muon(matrices, lr=RATE, weight_decay=DECAY)
    block = SIZES["block_size"]
    for rows in tokens.unfold(0, block + 1, block).split(SIZES["batch_size"]):
        optimizer.zero_grad()
        model(rows[:, :-1], rows[:, 1:]).backward()
        optimizer.step()
    return {name: view.detach() for name, view in model.tensors().items() if view.ndim == 2}


def check_muon(folder: Path) -> Iterator[str]:
    torch.manual_seed(0)
    model = models.build("llama", {name: str(value) for name, value in SIZES.items()})
    model.randomise()
    train.save(model, initial := folder / "init.safetensors")
    tokens = torch.randint(
        SIZES["vocab_size"], [STEPS * SIZES["batch_size"] * SIZES["block_size"] + 1]
    )
    tokens.numpy().astype("<u2").tofile(data := folder / "data.bin")
    (source := folder / "muon.dsl").write_text(MODEL)
    program = build(folder, source, *(f"-D{name}={value}" for name, value in SIZES.items()))
    flags = [f"--max-steps={STEPS}", f"--lr={RATE}", f"--weight-decay={DECAY}", "--grad-clip=0"]
    flags += [
        "--grad-accum=1",
        "--warmup-steps=0",
        "--schedule=constant",
        "--data-order=sequential",
    ]
    call(program, "--data", data, "--init-from", initial, "--out", folder / "run", *flags)
    ours, before = load_file(folder / "run/model.safetensors"), load_file(initial)

    # PyTorch iterates in bf16, so only without that rounding can the two agree closely.
    with mock.patch.object(Tensor, "bfloat16", Tensor.clone):
        exact = train_in_pytorch(initial, tokens)
    for what, theirs, limit in (
        ("fp32", exact, 1e-3),
        ("bf16", train_in_pytorch(initial, tokens), 0.2),
    ):
        error = max((ours[n] - w).norm() / (w - before[n]).norm() for n, w in theirs.items())
        assert error <= limit, f"an update is off by {error} when PyTorch iterates in {what}"
        yield f"updates off by {error:.0e} from PyTorch's in {what}"


CHECKS: dict[str, Check] = {"muon": check_muon}
