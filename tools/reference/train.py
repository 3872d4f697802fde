#!/usr/bin/env python3
"""Train a reference model with the options, and into the files, of a compiled eve program."""

import argparse
import dataclasses
import json
import math
import sys
import time
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

import models
from data import open_data
from models.base import IGNORE, Model, Recipe, UsageError


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_args(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("model", choices=models.NAMES)
    add("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE")
    add("--data", type=Path, help="uint16 tokens; JSON lines for rwkv7_tts")
    add("--out", type=Path, help="folder for metrics.jsonl and model.safetensors")
    add("--init-from", type=Path, help="starting weights")
    add("--write-init", type=Path, help="write fully randomised weights here and stop")
    add("--data-order", choices=("random", "sequential"), default="random")
    add("--max-steps", type=positive)
    add("--grad-accum", type=positive)
    add("--lr", type=float)
    add("--min-lr-ratio", type=float)
    add("--warmup-steps", type=int)
    add("--schedule", choices=("cosine", "linear", "constant"))
    add("--weight-decay", type=float)
    add("--grad-clip", type=float, help="0 turns clipping off")
    add("--seed", type=int)
    add("--threads", type=positive)
    add("--emulate-dp", type=positive, default=1, metavar="N", help="N ranks of batch_size rows")
    add("--torch-compile", action="store_true")
    add("--device", default="cpu")
    add("--precision", choices=("fp32", "bf16", "fp64"), default="fp32", help="bf16 is autocast")
    args = parser.parse_args(argv)
    if not args.write_init and not (args.data and args.out):
        parser.error("--data and --out are required")
    return args


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """The rate of an optimiser step, counted from 0."""
    if step < recipe.warmup_steps:
        above, below = recipe.warmup_offsets
        return recipe.lr * (step + above) / (recipe.warmup_steps + below)
    progress = (step - recipe.warmup_steps) / max(1, steps - recipe.warmup_steps)
    height = {
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
        "linear": 1 - progress,
        "constant": 1,
    }[recipe.schedule]
    return recipe.lr * (recipe.min_lr_ratio + (1 - recipe.min_lr_ratio) * height)


def make_optimizer(trained: list[torch.nn.Parameter], recipe: Recipe) -> torch.optim.AdamW:
    vector_decay = recipe.weight_decay if recipe.decay_vectors else 0.0
    groups = [
        {"params": [p for p in trained if p.ndim >= 2], "weight_decay": recipe.weight_decay},
        {"params": [p for p in trained if p.ndim < 2], "weight_decay": vector_decay},
    ]
    return torch.optim.AdamW(groups, lr=recipe.lr, betas=recipe.betas, eps=recipe.eps, fused=True)


def save(model: Model, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    weights = {
        name: view.detach().to("cpu", torch.float32, copy=True)
        for name, view in model.tensors().items()
    }
    save_file(weights, path, metadata={"format": "pt"})


def prepare(args: argparse.Namespace) -> tuple[Model, Recipe]:
    """Build the model with its starting weights, and lay the options over its recipe."""
    names = {field.name for field in dataclasses.fields(Recipe)}
    given = {key: value for key, value in vars(args).items() if key in names and value is not None}
    recipe = dataclasses.replace(models.recipe(args.model), **given)
    torch.manual_seed(recipe.seed)
    model = models.build(args.model, models.parse_defines(args.defines))
    if args.init_from:
        model.load(load_file(args.init_from))
    eps = vars(model.config).get("adam_eps", recipe.eps)
    return model, dataclasses.replace(recipe, eps=eps)


def train(model: Model, recipe: Recipe, args: argparse.Namespace) -> None:
    device = torch.device(args.device)
    model.to(device, torch.float64 if args.precision == "fp64" else torch.float32).train()
    data = open_data(args.data, model.config, recipe.seed if args.data_order == "random" else None)
    # Ranks average their gradients exactly as accumulated micro-batches do.
    shares = recipe.grad_accum * args.emulate_dp
    steps = recipe.max_steps or 3 * max(1, len(data) // (shares * model.config.batch_size))
    trained = [p for p in model.parameters() if p.requires_grad]
    optimizer = make_optimizer(trained, recipe)
    objective = torch.compile(model) if args.torch_compile else model

    args.out.mkdir(parents=True, exist_ok=True)
    with (args.out / "metrics.jsonl").open("w", buffering=1) as metrics:
        for step in range(steps):
            started = time.perf_counter()
            loss, tokens = 0.0, 0
            batches = [data.batch(step * shares + index) for index in range(shares)]
            counts = [int((batch.targets != IGNORE).sum()) for batch in batches]
            for batch, count in zip(batches, counts, strict=True):
                weight = count / max(1, sum(counts))  # every scored target of a step weighs alike
                with torch.autocast(device.type, torch.bfloat16, enabled=args.precision == "bf16"):
                    share = objective(batch.inputs.to(device), batch.targets.to(device)) * weight
                share.backward()
                loss, tokens = loss + share.detach(), tokens + batch.tokens

            norm = torch.nn.utils.get_total_norm([p.grad for p in trained])
            if recipe.grad_clip > 0:
                torch.nn.utils.clip_grads_with_norm_(trained, recipe.grad_clip, norm)
            lr = learning_rate(recipe, step, steps)
            for group in optimizer.param_groups:
                group["lr"] = lr
            optimizer.step()
            optimizer.zero_grad()

            # Reading the scalars waits for the device, so the clock covers the whole step.
            record = {"step": step + 1, "loss": float(loss), "lr": lr, "grad_norm": norm.item()}
            record["tokens_per_s"] = tokens / (time.perf_counter() - started)
            if not math.isfinite(record["loss"] + record["grad_norm"]):
                raise FloatingPointError(f"step {step + 1}: the loss or gradient is not finite")
            print(json.dumps(record), file=metrics)
    save(model, args.out / "model.safetensors")


def main(argv: list[str] | None = None) -> None:
    args = parse_args(argv)
    if args.threads:
        torch.set_num_threads(args.threads)
    try:
        model, recipe = prepare(args)
        if args.write_init:
            model.randomise()
            save(model, args.write_init)
        else:
            train(model, recipe, args)
    except (UsageError, OSError, SafetensorError, FloatingPointError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
