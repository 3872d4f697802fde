"""Save checkpoints as training scripts do, and compare eve's resume with PyTorch's own."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

import models
import train
from checkpoints import Check, build, call
from comparison import Answer, judge
from data import open_data
from models.base import Model, Recipe

SAVED_STEPS, STEPS, ACCUMULATION, RATE, WARMUP = 3, 6, 2, 0.01, 4
FLAGS = [f"--max-steps={STEPS}", f"--lr={RATE}", f"--warmup-steps={WARMUP}"]
FLAGS += ["--data-order=sequential"]
SIZES = {"n_layer": 1, "n_embd": 8, "n_head": 2, "ffn_size": 8, "vocab_size": 19}
SIZES |= {"block_size": 8, "batch_size": 2}


class LowRank(nn.Module):  # type: ignore[misc]
    """Keeps the projection as `base`, as the warm-start script does."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.lora_A = nn.Parameter(torch.randn(rank, base.in_features) / 4)
        self.lora_B = nn.Parameter(torch.randn(base.out_features, rank) / 4)

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + x @ self.lora_A.T @ self.lora_B.T


@dataclass(frozen=True)
class Script:
    """The Eve script: one group, a compiled model, and the index of the last step."""

    model: str
    consts: Mapping[str, int]
    file: str = f"step_{SAVED_STEPS - 1}.pt"

    def build(self) -> tuple[Model, nn.Module]:
        """The model, and the module whose state dict is saved."""
        model = models.build("eve_moe", {name: str(size) for name, size in self.consts.items()})
        model.randomise()
        model.lm_head = nn.Linear(SIZES["n_embd"], SIZES["vocab_size"], bias=False)
        model.lm_head.weight = model.get_parameter("transformer.wte.weight")
        compiled = nn.Module()
        compiled.add_module("_orig_mod", model)
        return model, compiled

    def optimize(self, model: Model, recipe: Recipe) -> torch.optim.AdamW:
        decay = recipe.weight_decay
        return torch.optim.AdamW(model.parameters(), betas=recipe.betas, weight_decay=decay)

    @property
    def keys(self) -> tuple[str, str]:
        return "model_state_dict", "optimizer_state_dict"

    @property
    def extras(self) -> dict[str, Any]:
        return {"step": SAVED_STEPS - 1, "config": {**self.consts, "rope_theta": 10000.0}}


class WarmStart(Script):
    """The Llama script: trained matrices, then trained vectors, and the number of steps."""

    def build(self) -> tuple[Model, nn.Module]:
        sizes = {name: str(size) for name, size in self.consts.items() if name != "lora_rank"}
        model = models.build("llama", sizes)
        model.randomise()
        body = model.get_submodule("lm.model.layers.0")
        for name, module in list(body.named_modules()):
            if isinstance(module, nn.Linear) and self.consts.get("lora_rank"):
                body.set_submodule(name, LowRank(module, self.consts["lora_rank"]))
        return model, model.get_submodule("lm")

    def optimize(self, model: Model, recipe: Recipe) -> torch.optim.AdamW:
        return train.make_optimizer([p for p in model.parameters() if p.requires_grad], recipe)

    @property
    def keys(self) -> tuple[str, str]:
        return "model", "opt"

    @property
    def extras(self) -> dict[str, Any]:
        return {"step": SAVED_STEPS}


ADAPTED = {"freeze_body": 1, "lora_rank": 2, "extra_layers": 1}
SCRIPTS = {
    "experts": Script("eve_moe", SIZES | {"num_experts": 4}),
    "adapted": WarmStart("llama_lora", SIZES | ADAPTED, "ckpt.pt"),
    "plain": WarmStart("llama_warm_start", SIZES | {"n_layer": 2}, "ckpt.pt"),
}


def take_steps(
    model: Model, optimizer: torch.optim.AdamW, recipe: Recipe, data: Path, steps: range
) -> Iterator[dict[str, float]]:
    rows = open_data(data, model.config, None)
    for step in steps:
        optimizer.zero_grad()
        batches = [rows.batch(step * ACCUMULATION + index) for index in range(ACCUMULATION)]
        loss = torch.stack([model(batch.inputs, batch.targets) for batch in batches]).mean()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(model.parameters(), recipe.grad_clip)
        rate = train.learning_rate(recipe, step, STEPS)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        yield {"step": step + 1, "loss": loss.item(), "lr": rate, "grad_norm": norm.item()}


def save_weights(model: Model, path: Path) -> None:
    named = model.tensors().items()
    save_file({name.replace(".base.", "."): view.detach().clone() for name, view in named}, path)


def record(script: Script, folder: Path) -> None:
    """Leave the script's checkpoint in `folder`, and what PyTorch makes of it."""
    torch.manual_seed(0)
    tokens = torch.randint(SIZES["vocab_size"], [300])
    tokens.numpy().astype("<u2").tofile(data := folder / "data.bin")
    model, saved = script.build()
    recipe = dataclasses.replace(model.recipe, lr=RATE, warmup_steps=WARMUP)
    optimizer = script.optimize(model, recipe)
    list(take_steps(model, optimizer, recipe, data, range(SAVED_STEPS)))
    states = dict(zip(script.keys, (saved.state_dict(), optimizer.state_dict()), strict=True))
    torch.save(states | script.extras, folder / script.file)

    model, saved = script.build()
    optimizer = script.optimize(model, recipe)
    for key, owner in zip(script.keys, (saved, optimizer), strict=True):
        owner.load_state_dict(torch.load(folder / script.file)[key])
    save_weights(model, folder / "init.safetensors")
    lines = take_steps(model, optimizer, recipe, data, range(SAVED_STEPS, STEPS))
    (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    save_weights(model, folder / "model.safetensors")
    problem = {"pytorch": torch.__version__, "model": script.model, "consts": dict(script.consts)}
    options = {"file": script.file, "flags": FLAGS, "batches": ACCUMULATION}
    (folder / "problem.json").write_text(json.dumps(problem | options) + "\n")


def check(script: Script, folder: Path) -> Iterator[str]:
    record(script, folder)
    defines = [f"-D{name}={value}" for name, value in script.consts.items()]
    for ranks, layout in ((1, "--zero=0"), (2, "--zero=3")):
        program, out = build(folder, script.model, *defines, layout), folder / f"run-{ranks}"
        flags = [*FLAGS, f"--grad-accum={ACCUMULATION // ranks}", f"--nproc={ranks}", "--out", out]
        call(program, "--data", folder / "data.bin", "--resume", folder / script.file, *flags)
        passed, summary = judge(Answer(folder / "init.safetensors", folder), out)
        assert passed, summary
        yield f"{layout}: {summary}"


CHECKS: dict[str, Check] = {name: partial(check, script) for name, script in SCRIPTS.items()}
