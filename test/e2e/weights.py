"""Safetensors files of any type, and the checkpoints that PyTorch wrote."""

import json
import struct

from harness import CHECKPOINTS, MODELS, compiled, defines, evaluate, read_lines, run

EXPECTED = json.loads((CHECKPOINTS / "expected.json").read_text())
DATA = CHECKPOINTS / "data.bin"
SIZES = defines(block_size=EXPECTED["block_size"], batch_size=2)
WARM_START = "llama_warm_start"
QUICKLY = ["--grad-accum=1", "--warmup-steps=0", "--save-every=0"]


def read_raw(*paths):
    """Each tensor's type, shape and bytes."""
    tensors = {}
    for path in paths:
        content = path.read_bytes()
        start = 8 + struct.unpack_from("<Q", content)[0]
        for name, entry in json.loads(content[8:start]).items():
            if name != "__metadata__":
                data = content[start:][slice(*entry["data_offsets"])]
                tensors[name] = (entry["dtype"], entry["shape"], data)
    return tensors


def write_raw(path, tensors):
    header, body = {}, b""
    for name, (dtype, shape, data) in tensors.items():
        offsets = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        body += data
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)
    return path


def floats(shape, values):
    values = list(values)
    return ("F32", shape, struct.pack(f"<{len(values)}f", *values))


def read_published(name):
    return read_raw(*(CHECKPOINTS / name).glob("*.safetensors"))


def configured(model, checkpoint, *flags):
    return compiled(MODELS / f"{model}.dsl", "--config", CHECKPOINTS / checkpoint, *SIZES, *flags)


def export(program, weights, out, *flags, status=0):
    return run(program, "export", "--init-from", weights, "--out", out, *flags, status=status)


def assert_round_trip(test, program, out, data):
    """`eval` of a run, and of its export, gives the run's last val_loss."""
    loss = read_lines(out)[-1]["val_loss"]
    export(program, out, out / "export")
    for weights in (out, out / "export"):
        test.assertAlmostEqual(evaluate(program, weights, data), loss, delta=1e-5)
