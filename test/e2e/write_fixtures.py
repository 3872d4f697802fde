"""Record in Inputs/fixtures what PyTorch computes on small problems. ./dev fixtures runs this."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn import functional as F

import parity
import takeover
import write_checkpoints
from harness import FIXTURE_VERSION, FIXTURES, INPUTS
from comparison import Answer, judge, read_metrics

# parity.py draws the training options, the weights, the data and the sizes that are not given here.
SMALL = {"n_layer": 2, "vocab_size": 37, "ffn_size": 11}
LEAST = SMALL | {"n_layer": 1, "n_embd": 12, "n_head": 2}
PARITY = {
    "llama": ("llama", 2, SMALL | {"n_embd": 20, "n_head": 2, "n_kv_head": 2}),
    "llama-grouped": ("llama", 1, SMALL | {"n_embd": 24, "n_head": 4, "n_kv_head": 2}),
    "eve_moe": ("eve_moe", 0, SMALL | {"n_embd": 12, "n_head": 2, "num_experts": 5, "top_k": 2}),
    "eve_moe-top3": (
        "eve_moe",
        1,
        SMALL | {"n_embd": 18, "n_head": 3, "num_experts": 4, "top_k": 3},
    ),
    "llama_lora": ("llama_lora", 0, LEAST | {"n_kv_head": 1, "extra_layers": 1}),
    "olmoe": ("olmoe", 0, LEAST | {"n_layer": 2, "n_kv_head": 1, "num_experts": 3, "top_k": 2}),
    "olmoe_adapter": ("olmoe_adapter", 0, LEAST | {"n_kv_head": 2, "num_experts": 3, "top_k": 2}),
    "palm": ("palm", 0, LEAST),
    "gpt2": ("gpt2", 0, LEAST),
    "rwkv7_tts": ("rwkv7_tts", 0, LEAST | {"n_layer": 2, "block_size": 21, "batch_size": 2}),
}

# Of Inputs/probe.dsl. SGD shows a gradient of the wrong scale, which Adam would hide.
PROBE_STEPS, PROBE_BATCH, PROBE_VOCABULARY = 3, 2, 13
PROBES = {
    "sizes-1-65-17": (0.1, {"block_size": 1, "width": 65, "hidden": 17}),
    "sizes-17-63-1": (0.1, {"block_size": 17, "width": 63, "hidden": 1}),
    "sizes-63-1-65": (0.1, {"block_size": 63, "width": 1, "hidden": 65}),
    "sizes-65-17-63": (0.1, {"block_size": 65, "width": 17, "hidden": 63}),
    "large-scores": (0.01, {"block_size": 70, "width": 24, "hidden": 9, "score_gain": 200.0}),
    "large-logits": (0.001, {"block_size": 70, "width": 24, "hidden": 9, "logit_gain": 100.0}),
}


def write_problem(folder, model, defines, options, frozen=()):
    problem = {
        "version": FIXTURE_VERSION,
        "pytorch": torch.__version__,
        "model": model,
        "defines": " ".join(defines),
        "options": " ".join(options),
    } | ({"frozen": sorted(frozen)} if frozen else {})
    (folder / "problem.json").write_text(json.dumps(problem, indent=2) + "\n")


def write_metrics(folder, records):
    kept = [{key: r[key] for key in ("step", "loss", "lr", "grad_norm")} for r in records]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(record) + "\n" for record in kept))


def record_parity(folder, scratch, model, seed, sizes):
    argv = [model, f"--seed={seed}", "--compiler=", "--models-dir=."]
    argv += [f"-D{name}={value}" for name, value in sizes.items()]
    problem = parity.draw_problem(parity.parse_args(argv), scratch)
    (data,) = scratch.glob("data.*")
    for path in (data, problem.answer.initial, problem.answer.expected / "model.safetensors"):
        shutil.copy(scratch / path, folder)
    write_metrics(folder, read_metrics(problem.answer.expected))
    pairs = zip(problem.options[::2], problem.options[1::2], strict=True)
    options = [f"{flag}={value}" for flag, value in pairs if flag not in ("--data", "--init-from")]
    write_problem(folder, f"models/{model}.dsl", problem.defines, options, problem.answer.frozen)


def probe_loss(weights, window, consts):
    x = weights["embed.weight"][window[:, :-1]]
    y = F.rms_norm(x, x.shape[-1:], weights["norm.weight"], eps=0.1)
    h = F.linear(F.silu(F.linear(y, weights["up.weight"])), weights["down.weight"])
    query = consts.get("score_gain", 1) * h
    attended = F.scaled_dot_product_attention(query, y, x, is_causal=True)
    logits = consts.get("logit_gain", 1) * F.linear(x + h + attended, weights["head.weight"])
    scores = (query @ y.mT).tril() / x.shape[-1] ** 0.5
    for gain, values in (("score_gain", scores), ("logit_gain", logits)):
        assert gain not in consts or (values.min() < -200 and values.max() > 200)
    return F.cross_entropy(logits.flatten(0, 1), window[:, 1:].flatten())


def train_probe(folder, initial, tokens, lr, consts, dtype):
    weights = {name: value.to(dtype, copy=True).requires_grad_() for name, value in initial.items()}
    optimizer = torch.optim.SGD(weights.values(), lr=lr)
    rows = tokens.unfold(0, consts["block_size"] + 1, consts["block_size"])
    records = []
    for step, window in enumerate(rows.split(PROBE_BATCH), 1):
        optimizer.zero_grad()
        loss = probe_loss(weights, window, consts)
        loss.backward()
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in weights.values()])
        optimizer.step()
        records.append({"step": step, "loss": loss.item(), "lr": lr, "grad_norm": norm.item()})
    write_metrics(folder, records)
    final = {name: weight.detach().float() for name, weight in weights.items()}
    save_file(final, folder / "model.safetensors")


def record_probe(folder, scratch, lr, consts):
    torch.manual_seed(0)
    width, hidden = consts["width"], consts["hidden"]
    initial = {
        "embed.weight": torch.randn(PROBE_VOCABULARY, width),
        "norm.weight": 1 + 0.2 * torch.randn(width),
        "up.weight": torch.randn(hidden, width) / width**0.5,
        "down.weight": torch.randn(width, hidden) / hidden**0.5,
        "head.weight": torch.randn(PROBE_VOCABULARY, width) / width**0.5,
    }
    tokens = torch.randint(PROBE_VOCABULARY, [PROBE_STEPS * PROBE_BATCH * consts["block_size"] + 1])
    save_file(initial, folder / "init.safetensors")
    tokens.numpy().astype("<u2").tofile(folder / "data.bin")
    train_probe(folder, initial, tokens, lr, consts, torch.float64)

    # As in parity.py, a problem is fair only if PyTorch's own fp32 passes it with room to spare.
    train_probe(scratch, initial, tokens, lr, consts, torch.float32)
    _, share = parity.SCREENS["fp32"]
    fair, summary = judge(Answer(folder / "init.safetensors", folder), scratch, share)
    assert fair, f"{folder.name} is sensitive to rounding: {summary}"

    defines = [word for name, value in consts.items() for word in ("-D", f"{name}={value}")]
    options = [f"--max-steps={PROBE_STEPS}", f"--lr={lr}", "--data-order=sequential"]
    write_problem(folder, "test/e2e/Inputs/probe.dsl", defines, options)


def main():
    torch.set_num_threads(1)
    chosen = sys.argv[1:]
    if not chosen or "checkpoints" in chosen:
        write_checkpoints.main()
    if not chosen or "scripts" in chosen:
        for name in ("experts", "adapted"):
            (folder := INPUTS / "scripts" / name).mkdir(parents=True, exist_ok=True)
            takeover.record(takeover.SCRIPTS[name], folder)
    if not chosen:
        shutil.rmtree(FIXTURES, ignore_errors=True)
    for record, table in ((record_probe, PROBES), (record_parity, PARITY)):
        for name, arguments in table.items():
            if chosen and name not in chosen:
                continue
            print(f"recording {name}", flush=True)
            (FIXTURES / name).mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory() as scratch:
                record(FIXTURES / name, Path(scratch), *arguments)


if __name__ == "__main__":
    main()
