#!/usr/bin/env python3
"""Turn an iVideoGPT checkpoint into starting weights for `llama` or `llama_lora`."""

import argparse
import sys
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

import models
from models.base import UsageError
from models.llama import VOCABULARY_TENSORS, layer_index
from train import save


def body_of(checkpoint: dict[str, Tensor]) -> dict[str, Tensor]:
    """Everything that does not depend on the source model's vocabulary or actions."""
    renamed = {name.removeprefix("llm."): value.float() for name, value in checkpoint.items()}
    return {
        name: value
        for name, value in renamed.items()
        if name not in VOCABULARY_TENSORS
        and not name.startswith("action_linear.")
        and "rotary_emb" not in name
    }


def in_part(name: str, part: str, depth: int) -> bool:
    match part:
        case "attn":
            return ".self_attn." in name or ".input_layernorm." in name
        case "mlp":
            return ".mlp." in name or ".post_attention_layernorm." in name
        case "lower":
            return layer_index(name) in range(depth // 2)
        case "upper":
            return layer_index(name) >= depth // 2
    return True


def transform(
    body: dict[str, Tensor], fresh: dict[str, Tensor], depth: int, args: argparse.Namespace
) -> dict[str, Tensor]:
    generator = torch.Generator().manual_seed(args.seed + 1)
    result = {}
    for name, value in body.items():
        if name not in fresh or fresh[name].shape != value.shape:
            raise UsageError(f"{name} {list(value.shape)} does not fit the model")
        if args.init == "shuffled" or (args.init == "sp" and args.sp_shuffle):
            value = value.take(torch.randperm(value.numel(), generator=generator)).view_as(value)
        if args.init == "rescaled" and value.ndim == 2:
            value = value * (0.02 / value.std())
        if args.init == "sp" and in_part(name, args.sp_only, depth):
            rest = fresh[name] if value.ndim == 2 else 1 - args.sp_lambda
            value = args.sp_lambda * value + rest
        elif args.init == "sp":
            value = fresh[name]
        result[name] = value
    return result


def parse_args(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("source", type=Path)
    add("out", type=Path)
    add("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE")
    add("--init", choices=("ivgpt", "shuffled", "rescaled", "sp"), required=True)
    add("--sp-lambda", type=float, default=0.5)
    add("--sp-only", choices=("all", "attn", "mlp", "lower", "upper"), default="all")
    add("--sp-shuffle", action="store_true")
    add("--seed", type=int, default=0)
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> None:
    args = parse_args(argv)
    try:
        torch.manual_seed(args.seed)
        model = models.build("llama", models.parse_defines(args.defines))
        fresh = {name: view.detach() for name, view in model.tensors().items()}
        depth = model.config.n_layer + vars(model.config)["extra_layers"]
        body = transform(body_of(load_file(args.source)), fresh, depth, args)
        model.load(body | {name: fresh[name] for name in VOCABULARY_TENSORS})
        save(model, args.out)
    except (UsageError, OSError, SafetensorError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
