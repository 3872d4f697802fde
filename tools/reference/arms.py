"""Compare each arm of models/llama_warm_start.dsl with warm_start.py."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

import models
import warm_start
from checkpoints import LOSS_LIMIT, Check, build, call

SIZES = {"n_layer": 3, "n_embd": 32, "n_head": 4, "n_kv_head": 2, "ffn_size": 48}
SIZES |= {"vocab_size": 67, "block_size": 8, "batch_size": 2, "extra_layers": 1}
DEFINES = [f"-D{name}={value}" for name, value in SIZES.items()]
# The script's names for an arm's flags, and the model's.
ARMS = {
    "loaded": (["--init=ivgpt"], []),
    "shuffled": (["--init=shuffled"], ["-Dinit=shuffled"]),
    "rescaled": (["--init=rescaled"], ["-Dinit=rescaled"]),
    "sp-shuffled": (["--init=sp", "--sp-shuffle"], ["-Dinit=sp", "-Dsp_shuffle=true"]),
    **{
        f"sp-{part}": (["--init=sp", f"--sp-only={part}"], ["-Dinit=sp", f"-Dsp_only={part}"])
        for part in ("all", "attn", "mlp", "lower", "upper")
    },
}
SHRINK = 0.25


def write_source(path: Path) -> None:
    """As iVideoGPT's: behind a prefix, with another vocabulary and a head for actions."""
    sizes = SIZES | {"extra_layers": 0, "vocab_size": 19}
    model = models.build("llama", {name: str(value) for name, value in sizes.items()})
    model.randomise()
    tensors = {f"llm.{name}": view.detach() for name, view in model.tensors().items()}
    save_file(tensors | {"action_linear.weight": torch.ones(2, 2)}, path)


def start(program: Path, out: Path, *flags: object) -> dict[str, Tensor]:
    """The weights that training starts from."""
    data = out.parent / "data.bin"
    np.arange(60, dtype="<u2").tofile(data)
    steps = ["--max-steps=1", "--grad-accum=1", "--lr=0", f"--sp-lambda={SHRINK}"]
    call(program, "--data", data, "--val-data", data, "--out", out, *steps, *flags)
    weights: dict[str, Tensor] = load_file(out / "model.safetensors")
    return weights


def compare_shuffled(ours: Tensor, theirs: Tensor, unshuffled: Tensor) -> None:
    torch.testing.assert_close(ours.flatten().sort()[0], theirs.flatten().sort()[0])
    likeness = torch.corrcoef(torch.stack((ours.flatten(), unshuffled.flatten())))[0, 1]
    assert likeness.abs() < 5 / ours.numel() ** 0.5, f"a correlation of {likeness} is left"


def check_arm(arm: str, folder: Path) -> Iterator[str]:
    """The script is given eve's fresh weights, so only a shuffle leaves anything to chance."""
    script_flags, model_flags = ARMS[arm]
    torch.manual_seed(0)
    write_source(source := folder / "source.safetensors")
    program = build(folder, "llama_warm_start", *DEFINES, *model_flags)
    fresh = start(program, folder / "scratch")
    ours = start(program, folder / "run", "--init-from", source)
    args = warm_start.parse_args([str(source), "unused", f"--sp-lambda={SHRINK}", *script_flags])
    body = warm_start.body_of(load_file(source))
    theirs = fresh | warm_start.transform(body, fresh, SIZES["n_layer"] + 1, args)

    assert ours.keys() == theirs.keys()
    for name, value in ours.items():
        if "shuffled" in arm and name in body:
            added = fresh[name] if arm == "sp-shuffled" and value.ndim == 2 else 0
            compare_shuffled(value - added, theirs[name] - added, body[name])
        elif arm == "loaded" or name not in body:
            assert torch.equal(value, theirs[name]), name
        else:
            torch.testing.assert_close(value, theirs[name], rtol=1e-6, atol=1e-7)
    yield f"{len(ours)} tensors"

    call(program, "export", "--init-from", folder / "run", "--out", folder / "export")
    last = json.loads((folder / "run/metrics.jsonl").read_text().splitlines()[-1])["val_loss"]
    for weights in ("run", "export"):
        flags = ["--init-from", folder / weights, "--data", folder / "data.bin", "--json"]
        assert abs(json.loads(call(program, "eval", *flags))["loss"] - last) <= LOSS_LIMIT
    yield "eval of the run and of its export"


CHECKS: dict[str, Check] = {arm: partial(check_arm, arm) for arm in ARMS}
