"""Export the files that the PyTorch scripts saved, and load the result as their users would."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

import models
from checkpoints import BLOCK, LOSS_LIMIT, ROWS, Check, build, call, load, score
from models.base import Model

SIZES = {"n_layer": 2, "n_embd": 24, "n_head": 4, "vocab_size": 67, "block_size": BLOCK}


def make(name: str, sizes: dict[str, int]) -> Model:
    torch.manual_seed(0)
    network = models.build(name, {key: str(value) for key, value in sizes.items()})
    network.randomise()
    return network


def step_once(network: Model) -> dict[str, object]:
    """Gives the optimizer's state."""
    optimizer = torch.optim.AdamW([each for each in network.parameters() if each.requires_grad])
    rows = torch.randint(SIZES["vocab_size"], [ROWS, BLOCK + 1])
    network(rows[:, :-1], rows[:, 1:]).backward()
    optimizer.step()
    return dict(optimizer.state_dict())


def check_mixture(folder: Path) -> Iterator[str]:
    sizes = SIZES | {"num_experts": 3, "top_k": 2}
    network = make("eve_moe", sizes | {"ffn_size": 20})
    config = {"architecture": "Eve-2-MoE", **sizes, "head_dim": 6, "rope_theta": 10000.0}
    config |= {"expert_intermediate_size": 20, "shared_expert_intermediate_size": 20}
    saved = {"optimizer_state_dict": step_once(network), "step": 0, "config": config}
    state = network.state_dict()
    compiled = {f"_orig_mod.{name}": value for name, value in state.items()}
    torch.save(saved | {"model_state_dict": compiled}, folder / "latest.pt")
    (final := folder / "model_final").mkdir()
    torch.save(state, final / "pytorch_model.bin")
    (final / "config.json").write_text(json.dumps(config))

    program, out = build(folder, "eve_moe", "--config", final, "-Dbatch_size=1"), folder / "export"
    for source in (folder / "latest.pt", final):
        call(program, "export", "--init-from", source, "--out", out)
        torch.testing.assert_close(load_file(out / "model.safetensors"), state, rtol=0, atol=0)
        assert json.loads((out / "config.json").read_text()) == config
        yield source.name


def name_as_script(name: str, weights: dict[str, Tensor]) -> str:
    module = name.removesuffix(".weight")
    return f"{module}.base.weight" if f"{module}.lora_A" in weights else name


def check_low_rank(folder: Path) -> Iterator[str]:
    sizes = SIZES | {"ffn_size": 20, "n_kv_head": 2, "extra_layers": 1, "lora_rank": 2}
    network = make("llama_lora", sizes)
    saved = {"opt": step_once(network), "step": 1}
    weights = {name: view.detach() for name, view in network.tensors().items()}
    state = {name_as_script(name, weights): value for name, value in weights.items()}
    torch.save(saved | {"model": state}, folder / "ckpt.pt")

    flags = [f"-D{name}={value}" for name, value in sizes.items()]
    program = build(folder, "llama_warm_start", *flags, "-Dbatch_size=1", "-Dinit=sp")
    call(program, "export", "--init-from", folder / "ckpt.pt", "--out", folder / "export")
    tokens = torch.randint(SIZES["vocab_size"], [ROWS * BLOCK + 1])
    rows = tokens.unfold(0, BLOCK + 1, BLOCK)
    expected = float(network(rows[:, :-1], rows[:, 1:]).detach())
    loss = score(load(folder / "export"), tokens.tolist())
    assert abs(loss - expected) <= LOSS_LIMIT, f"{loss} in transformers, {expected} in the script"
    yield f"ckpt.pt, merged (off by {abs(loss - expected):.0e})"


CHECKS: dict[str, Check] = {"eve_moe": check_mixture, "llama": check_low_rank}
