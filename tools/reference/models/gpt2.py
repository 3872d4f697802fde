"""GPT-2, as transformers has it."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor
from transformers import GPT2Config, GPT2LMHeadModel

from .base import Model, Recipe, Sizes, cross_entropy, head_size


@dataclass(frozen=True, kw_only=True)
class Config(Sizes):
    n_layer: int = 12
    n_embd: int = 768
    n_head: int = 12
    vocab_size: int = 50257
    block_size: int = 1024
    batch_size: int = 8
    n_positions: int = 1024
    ffn_size: int | None = None  # None: 4 * n_embd
    embd_pdrop: float = 0.1
    resid_pdrop: float = 0.1
    adam_eps: float = 1e-8


class Network(Model):
    recipe = Recipe(
        lr=6e-4,
        max_steps=1000,
        schedule="cosine",
        min_lr_ratio=0.1,
        warmup_steps=200,
        warmup_offsets=(1, 1),
        betas=(0.9, 0.95),
        weight_decay=0.1,
        decay_vectors=False,
        grad_clip=1.0,
    )

    def __init__(self, config: Config) -> None:
        super().__init__()
        head_size(config.n_embd, config.n_head, rotary=False)
        self.config = config
        self.lm = GPT2LMHeadModel(
            GPT2Config(
                vocab_size=config.vocab_size,
                n_positions=config.n_positions,
                n_embd=config.n_embd,
                n_layer=config.n_layer,
                n_head=config.n_head,
                n_inner=config.ffn_size,
                embd_pdrop=config.embd_pdrop,
                resid_pdrop=config.resid_pdrop,
                attn_pdrop=0.0,
                bos_token_id=None,
                eos_token_id=None,
                use_cache=False,
                attn_implementation="sdpa",
            )
        )

    def stored_as(self, name: str, value: Tensor) -> Iterator[tuple[str, Tensor]]:
        yield name.removeprefix("lm."), value

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(self.lm(input_ids=inputs).logits, targets)
