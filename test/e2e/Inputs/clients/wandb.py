"""Stands in for the client of Weights & Biases. It notes each call in the file CLIENT_CALLS, and
meets the fate CLIENT_FATE, such as "hang:log"."""

import ctypes
import json
import os
from pathlib import Path


def note(call, *values, **settings):
    with Path(os.environ["CLIENT_CALLS"]).open("a") as calls:
        calls.write(json.dumps([call, os.getpid(), *values, settings]) + "\n")
    fate, _, when = os.environ["CLIENT_FATE"].partition(":")
    if when != call:
        return
    if fate == "absent":
        raise ModuleNotFoundError("No module named 'wandb'", name="wandb")
    if fate == "refuse":
        raise ConnectionError("the service\nis down")
    if fate == "die":
        os._exit(3)
    while True:
        ctypes.PyDLL(None).sleep(1000)  # It keeps the interpreter's lock, so no thread can help.


class Run:
    url = "the-page"

    def __getattr__(self, call):
        return self if call == "config" else lambda *values, **named: note(call, *values, **named)


def init(**settings):
    note("init", **settings)
    return Run()


note("import")
