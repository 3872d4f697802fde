"""Record in Inputs/checkpoints what transformers and torch.save write. ./dev fixtures runs this."""

import argparse
import json
import shutil

import torch
from torch import nn

import checkpoints
from harness import CHECKPOINTS

# Late positions are where a wrong rotary scaling shows.
BLOCK = 96
TINY = checkpoints.SMALL | {"vocab_size": 37, "hidden_size": 16, "intermediate_size": 12}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 1}
MODELS = {
    "llama": TINY | {"rope_parameters": checkpoints.LLAMA3, "tie_word_embeddings": True},
    "olmoe": TINY | checkpoints.EXPERTS | {"num_hidden_layers": 1, "num_experts": 3},
}


def record_models():
    torch.manual_seed(0)
    tokens = torch.randint(TINY["vocab_size"], [2 * BLOCK + 1])
    tokens.numpy().astype("<u2").tofile(CHECKPOINTS / "data.bin")
    losses = {}
    for name, settings in MODELS.items():
        model = checkpoints.load(checkpoints.write_random(CHECKPOINTS / name, name, **settings))
        losses[name] = checkpoints.score(model, tokens.tolist(), BLOCK)
        torch.save(model.bfloat16().state_dict(), CHECKPOINTS / f"{name}.bin")
    return losses


def record_views():
    """For Inputs/tensors.dsl."""
    torch.manual_seed(0)
    storage = torch.randn(40)
    table = torch.randn(5, 3).bfloat16()
    state = {
        "table": table,
        "head": table,
        "turned": torch.randn(4, 3).t(),
        "first": storage[7:13].view(2, 3),
        "second": nn.Parameter(storage[9:].view(31, 1)[::8, 0].expand(3, 4)),
        "small": torch.tensor([6e-8, -65504, 1.5]).half(),
        "mask": torch.ones(2, dtype=torch.uint16),
    }
    optimizer = torch.optim.AdamW([state["second"]]).state_dict()
    optimizer["state"] = {0: {"step": torch.tensor(3.0), "exp_avg": torch.zeros(3, 4)}}
    wrapped = {f"module._orig_mod.{name}": value for name, value in state.items()}
    nested = {"model_state_dict": wrapped, "optimizer_state_dict": optimizer, "step": 2**40}
    torch.save(state, CHECKPOINTS / "views.pt")
    torch.save(nested | {"config": {"rate": 0.5}}, CHECKPOINTS / "nested.pt")
    torch.save({"model": state}, CHECKPOINTS / "protocol-4.pt", pickle_protocol=4)
    del state["mask"]
    torch.save(state, CHECKPOINTS / "older.pt", _use_new_zipfile_serialization=False)
    torch.save({"model": state, "args": argparse.Namespace()}, CHECKPOINTS / "object.pt")
    return {name: value.flatten().tolist() for name, value in state.items()}


def main():
    shutil.rmtree(CHECKPOINTS, ignore_errors=True)
    CHECKPOINTS.mkdir()
    expected = {"pytorch": torch.__version__, "block_size": BLOCK}
    expected |= {"losses": record_models(), "views": record_views()}
    (CHECKPOINTS / "expected.json").write_text(json.dumps(expected) + "\n")
