"""Fine-tune GPT-2 from the hub and sample it, with one eve-run command and empty caches."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import torch
from transformers import AutoTokenizer

from checkpoints import BIN, LOSS_LIMIT, ROOT, Check, load, score

BLOCK, PROMPT = 16, "The compiler"
TEXT = "The compiler turns a short description of a model into one program, which then trains it."


def check_gpt2(folder: Path) -> Iterator[str]:
    variables = {name: value for name, value in os.environ.items() if name != "HF_HUB_CACHE"}
    variables |= {"EVE_CACHE": str(folder / "cache"), "HF_HOME": str(folder / "hub")}

    def eve_run(*words: str) -> subprocess.CompletedProcess[str]:
        command = [str(BIN / "eve-run"), str(ROOT / "models/gpt2.dsl"), *words, "--target=cpu"]
        result = subprocess.run(
            command, cwd=folder, env=variables, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    (folder / "text.txt").write_text(TEXT)
    output = eve_run(
        *("--init-from=openai-community/gpt2", "--data=text.txt", "--data-order=sequential"),
        *(f"--block_size={BLOCK}", "--batch_size=1", "--max-steps=3", "--warmup-steps=0"),
        *("--lr=1e-4", "--val-data=text.txt", "--val-at-start", "--save-every=0", "--out=run"),
        *("--export=export", f"--sample={PROMPT}", "--sample-tokens=8"),
    ).stdout
    sample = output.partition("A sample:\n")[2].rstrip("\n")
    assert sample.startswith(PROMPT) and sample != PROMPT, output
    yield f"the sample {sample!r}"

    lines = [json.loads(line) for line in (folder / "run/metrics.jsonl").read_text().splitlines()]
    losses = [line["val_loss"] for line in lines if "val_loss" in line]
    (published,) = folder.glob("hub/hub/models--*/snapshots/*")
    tokenizer = AutoTokenizer.from_pretrained(folder / "export")
    tuned = load(folder / "export")
    for loss, model in zip(losses, (load(published), tuned), strict=True):
        expected = score(model, tokenizer.encode(TEXT), BLOCK)
        assert abs(loss - expected) <= LOSS_LIMIT, f"{loss} in eve, {expected} in transformers"
    assert losses[1] < losses[0] - 1, losses
    yield f"the loss falls from {losses[0]:.4f} to {losses[1]:.4f}, as transformers has it"

    greedy = ["--init-from=run", f"--prompt={PROMPT}", "--temperature=0", "--max-tokens=8"]
    result = eve_run("generate", *greedy)
    assert "Compiling" not in result.stderr, result.stderr
    ids = tokenizer.encode(PROMPT)
    for _ in range(8):
        ids.append(int(tuned(input_ids=torch.tensor([ids])).logits[0, -1].argmax()))
    assert result.stdout == f"{tokenizer.decode(ids)}\n", result.stdout
    yield "greedy text from the cached executable"


CHECKS: dict[str, Check] = {"gpt2": check_gpt2}
