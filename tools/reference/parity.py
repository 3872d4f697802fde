#!/usr/bin/env python3
"""Train one small random problem with the reference and with a compiled program, and compare."""

import argparse
import contextlib
import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

import models
import train
from comparison import Answer, MismatchError, judge
from models.base import UsageError

# A draw is kept if the reference, rerun at this precision and with nudged gradients, uses at most
# this share of each limit.
SCREENS = {"fp32": ("fp64", 0.3), "bf16": ("bf16", 0.4)}
GRADIENT_NUDGE = 2e-6  # of a row's RMS: a few times the rounding error of an fp32 gradient
MIN_ROUTER_MARGIN = 3e-5  # between the logits of the last chosen and first rejected expert
MAX_DRAWS = 40


class NearTieError(Exception):
    """A routing decision is so close that rounding could reverse it."""


@dataclass(frozen=True)
class Problem:
    """Everything that both sides are given, and the reference's answer."""

    defines: list[str]
    options: list[str]
    answer: Answer


def draw_sizes(model: str, rng: random.Random, given: dict[str, str]) -> dict[str, str]:
    """Sizes that no vector width or tile divides, kept consistent with the given ones."""
    sizes: dict[str, int] = {}

    def draw(name: str, *choices: int) -> int:
        choice = rng.choice(choices)
        sizes[name] = int(given.get(name, choice))
        return sizes[name]

    speech = model == "rwkv7_tts"
    counts: Sequence[int] = (2, 3, 4, 6)
    if "n_kv_head" in given:
        counts = (int(given["n_kv_head"]), 2 * int(given["n_kv_head"]))
    if "n_embd" in given and model != "palm":
        unit = 1 if speech else 2
        counts = [n for n in counts if int(given["n_embd"]) % (n * unit) == 0] or [1]
    heads = draw("n_head", *counts)
    widths = [w for w in ((7, 9, 11, 13) if speech else (6, 10, 14)) if 18 <= w * heads <= 60]
    if model == "palm":
        draw("head_size", 6, 10, 14)
        draw("n_embd", 23, 29, 35, 41)
    else:
        draw("n_embd", *(heads * width for width in widths or [10]))
    draw("n_layer", 2, 3)
    draw("vocab_size", 37, 53, 67, 83)
    draw("block_size", *((37, 45, 71) if speech else (13, 17, 19, 23)))
    draw("batch_size", 2, 3)
    draw("ffn_size", 27, 43, 51)
    if model in ("llama", "llama_lora", "olmoe", "olmoe_adapter"):
        draw("n_kv_head", *(n for n in range(1, heads + 1) if heads % n == 0))
    if model in ("eve_moe", "olmoe", "olmoe_adapter"):
        experts = draw("num_experts", *(n + int(given.get("top_k", 3)) for n in (1, 2, 4)))
        draw("top_k", min(2, experts), min(3, experts))
    if model == "llama_lora":
        sizes["lora_alpha"] = draw("lora_rank", 3, 5, 7) + rng.choice((2, 4))
    if model == "olmoe_adapter":
        draw("adapter_size", 5, 7, 11)
    if model == "gpt2":
        sizes |= {"n_positions": sizes["block_size"] + 2, "embd_pdrop": 0, "resid_pdrop": 0}
        # The keys' bias has no gradient but rounding error, which a smaller ε would magnify.
        given = {"adam_eps": "1e-4"} | given
    if speech:
        draw("speech_vocab_size", 29, 31, 41)
        for gate, rank in zip("wavg", rng.sample((3, 5, 6, 7, 9), 4), strict=True):
            draw(f"{gate}_rank", rank)
        sizes["dropout"] = 0
    return {name: str(value) for name, value in sizes.items()} | given


def draw_options(rng: random.Random, steps: int) -> dict[str, Any]:
    """Training options; the schedule and the clip are sometimes left to the model's defaults."""
    options = {
        "--max-steps": steps,
        "--grad-accum": rng.choice((1, 2)),
        "--lr": rng.choice((1e-3, 1.5e-3, 2e-3)),
        "--min-lr-ratio": rng.choice((0.05, 0.2, 0.3)),
        "--warmup-steps": min(rng.choice((2, 3, 5)), steps // 2),
        "--weight-decay": rng.choice((0.1, 0.2, 0.3)),
        "--schedule": rng.choice((None, None, None, "cosine", "linear", "constant")),
        "--grad-clip": rng.choice((None, None, 0, 0.7, 2.0)),
    }
    return {name: value for name, value in options.items() if value is not None}


def chain(rng: random.Random, successor: list[int], length: int) -> list[int]:
    """Learnable tokens: four times in five, a token is followed by its fixed successor."""
    tokens = [rng.randrange(len(successor))]
    while len(tokens) < length:
        tokens.append(successor[tokens[-1]] if rng.random() < 0.8 else rng.choice(successor))
    return tokens


def write_data(folder: Path, sizes: dict[str, str], rows: int, rng: random.Random) -> Path:
    block, vocab = int(sizes["block_size"]), int(sizes["vocab_size"])
    if "speech_vocab_size" not in sizes:
        ids = range(min(vocab, 1 << 16))
        path = folder / "data.bin"
        np.array(chain(rng, rng.sample(ids, len(ids)), rows * block + 1), "<u2").tofile(path)
        return path

    classes = int(sizes["speech_vocab_size"])
    text, speech = rng.sample(range(vocab), vocab), rng.sample(range(classes), classes)

    def some(successor: list[int], most: int) -> list[int]:
        return chain(rng, successor, rng.randint(1, max(1, most)))

    lines = []
    for _ in range(rows):  # ragged; half have a prompt, and some overflow the block
        row = {"text_tokens": some(text, block // 5), "tts_speech_tokens": some(speech, block)}
        if rng.random() < 0.5:
            row["prompt_text_tokens"] = some(text, block // 8)
            row["llm_prompt_speech_token"] = some(speech, block // 5)
        lines.append(json.dumps(row) + "\n")
    path = folder / "data.jsonl"
    path.write_text("".join(lines))
    return path


def run_reference(argv: list[str], min_margin: float = 0.0) -> None:
    """Train in this process, giving up at the first routing decision closer than the margin."""
    args = train.parse_args(argv)
    model, recipe = train.prepare(args)

    def watch(_module: nn.Module, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
        logits = output if isinstance(output, Tensor) else output[0]
        top_k = vars(model.config)["top_k"]
        if top_k < logits.shape[-1]:
            best = logits.detach().topk(top_k + 1).values
            if (best[..., -2] - best[..., -1]).min() < min_margin:
                raise NearTieError

    for name, module in model.named_modules():
        if name.endswith(("mlp.router", "mlp.gate")):
            module.register_forward_hook(watch)
    train.train(model, recipe, args)


def nudge_gradients(optimizer: torch.optim.Optimizer, *_: object) -> None:
    """Push each gradient towards and past zero, the rounding error that Adam magnifies most."""
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            rms = parameter.grad.square().mean(-1, keepdim=True).sqrt()
            parameter.grad -= GRADIENT_NUDGE * rms * parameter.grad.sign()


def draw_problem(args: argparse.Namespace, folder: Path) -> Problem:
    """Draw weights and data until rounding alone cannot send two correct programs apart."""
    rng = random.Random(f"{args.model}/{args.seed}")
    sizes = draw_sizes(args.model, rng, models.parse_defines(args.defines))
    defines = [word for item in sizes.items() for word in ("-D", "=".join(item))]
    drawn = draw_options(rng, args.steps)
    rows = args.steps * drawn["--grad-accum"] * args.emulate_dp * int(sizes["batch_size"])
    weights = folder / "init.safetensors"
    bf16 = args.tolerance == "bf16"
    tolerance = "bf16, routed" if bf16 and "num_experts" in sizes else args.tolerance
    precision, share = SCREENS[args.tolerance]

    for draws_left in range(MAX_DRAWS, -1, -1):
        torch.manual_seed(rng.getrandbits(63))
        model = models.build(args.model, sizes)
        model.randomise()
        if bf16:  # so that frozen tensors may be kept in bf16
            model.bfloat16()
        train.save(model, weights)
        options = drawn | {
            "--data": write_data(folder, sizes, rows, rng),
            "--data-order": "sequential",
            "--init-from": weights,
            "--seed": args.seed,
        }
        frozen = frozenset(name for name, view in model.tensors().items() if not view.requires_grad)
        problem = Problem(
            defines=defines,
            options=[str(word) for item in options.items() for word in item],
            answer=Answer(weights, folder / "reference", frozen, tolerance),
        )
        argv = [args.model, *defines, *problem.options, "--emulate-dp", str(args.emulate_dp)]
        # In bf16 every draw has reversed routes, and the limits allow for them.
        margin = MIN_ROUTER_MARGIN if draws_left and not bf16 else 0.0
        try:
            run_reference([*argv, "--out", str(problem.answer.expected)], margin)
        except NearTieError:
            continue
        if draws_left:
            with register_optimizer_step_pre_hook(nudge_gradients):
                run_reference([*argv, "--precision", precision, "--out", str(folder / "screen")])
            if judge(problem.answer, folder / "screen", share)[0]:
                return problem
    print(f"warning: all {MAX_DRAWS} draws are sensitive to rounding; use fewer tokens or steps")
    return problem


def call(*command: object) -> None:
    words = [str(word) for word in command]
    print("$", shlex.join(words), flush=True)
    result = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if result.returncode:
        print(result.stdout.decode(errors="replace")[-4000:])
        raise MismatchError(f"{Path(words[0]).name} exited with status {result.returncode}")


def check(args: argparse.Namespace, folder: Path) -> tuple[bool, str]:
    problem = draw_problem(args, folder)
    source, program = args.models_dir / f"{args.model}.dsl", folder / args.model
    call(args.compiler, source, *problem.defines, *args.compile_arg, "-o", program)
    launcher = shlex.split(args.launcher)
    call(*launcher, program, *problem.options, "--out", folder / "product", *args.run_arg)
    load_file(folder / "product" / "model.safetensors")  # the format's own reader must accept it
    return judge(problem.answer, folder / "product")


def parse_args(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("model", choices=models.NAMES)
    add("--compiler", required=True, help="the eve-compile program")
    add("--models-dir", type=Path, required=True, help="the folder that holds MODEL.dsl")
    add("--seed", type=int, default=0)
    add("--steps", type=train.positive, default=20)
    add("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE")
    add("--compile-arg", action="append", default=[], metavar="ARG")
    add("--run-arg", action="append", default=[], metavar="ARG")
    add("--launcher", default="", metavar="COMMAND", help="starts the program: eve-sim, torchrun")
    add("--emulate-dp", type=train.positive, default=1, metavar="N")
    add("--tolerance", choices=tuple(SCREENS), default="fp32")
    add("--keep", type=Path, metavar="DIR", help="work in a new folder under DIR and leave it")
    # argparse would take the `--nproc` of `--run-arg --nproc` for one of its own options.
    words = iter(argv)
    passed_on = ("--compile-arg", "--run-arg")
    return parser.parse_args([f"{w}={next(words, '')}" if w in passed_on else w for w in words])


def main(argv: list[str]) -> int:
    args = parse_args(argv)
    torch.set_num_threads(1)
    with contextlib.ExitStack() as stack:
        try:
            if args.keep:
                args.keep.mkdir(parents=True, exist_ok=True)
                folder = tempfile.mkdtemp(prefix=f"{args.model}-{args.seed}-", dir=args.keep)
            else:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="eve-parity-"))
            passed, summary = check(args, Path(folder).resolve())
        except (MismatchError, UsageError, OSError, SafetensorError, ValueError) as error:
            passed, summary = False, str(error)
    print(f"{'PASS' if passed else 'FAIL'} {args.model} seed {args.seed}: {summary}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
