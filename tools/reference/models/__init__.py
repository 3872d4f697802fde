"""The reference models, by name."""

import dataclasses
import importlib
import typing
from collections.abc import Mapping
from types import ModuleType

from .base import Model, Recipe, UsageError

NAMES = ("eve_moe", "llama", "llama_lora", "olmoe", "olmoe_adapter", "rwkv7_tts", "palm", "gpt2")
MAY_BE_ZERO = ("dropout", "extra_layers", "freeze_body", "embd_pdrop", "resid_pdrop")


def parse_defines(items: list[str]) -> dict[str, str]:
    """Turn `name=value` strings into a mapping; the last value of a name wins."""
    defines = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals:
            raise UsageError(f"-D {item}: expected name=value")
        defines[name] = value
    return defines


def _module(name: str) -> ModuleType:
    # Imported on demand: only some need transformers, which is slow to load.
    return importlib.import_module(f".{name}", __name__)


def recipe(name: str) -> Recipe:
    """The model's default training settings."""
    network: type[Model] = _module(name).Network
    return network.recipe


def build(name: str, defines: Mapping[str, str]) -> Model:
    """Build a freshly initialised model, drawing from torch's global generator."""
    module = _module(name)
    kinds = {field.name: field.type for field in dataclasses.fields(module.Config)}
    values: dict[str, int | float] = {}
    for key, text in defines.items():
        if key not in kinds:
            raise UsageError(f"-D {key}: {name} has only {', '.join(kinds)}")
        kind = float if float in (kinds[key], *typing.get_args(kinds[key])) else int
        try:
            values[key] = kind(text)
        except ValueError:
            raise UsageError(f"-D {key}={text}: expected {kind.__name__}") from None
        if values[key] < 0 or (values[key] == 0 and key not in MAY_BE_ZERO):
            raise UsageError(f"-D {key}={text}: too small")
    model: Model = module.Network(module.Config(**values))
    return model
