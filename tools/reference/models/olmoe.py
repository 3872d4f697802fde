"""OLMoE, with the balance loss that transformers computes."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor
from transformers import OlmoeConfig, OlmoeForCausalLM

from .base import Model, Recipe, Sizes, UsageError, cross_entropy, head_size


@dataclass(frozen=True, kw_only=True)
class Config(Sizes):
    n_layer: int = 16
    n_embd: int = 2048
    n_head: int = 16
    vocab_size: int = 50304
    block_size: int = 1024
    batch_size: int = 8
    n_kv_head: int | None = None  # None: n_head
    ffn_size: int = 1024
    num_experts: int = 64
    top_k: int = 8


class Network(Model):
    recipe = Recipe(
        lr=5e-5,
        max_steps=1000,
        schedule="linear",
        min_lr_ratio=0.0,
        warmup_steps=0,
        warmup_offsets=(0, 0),
        betas=(0.9, 0.999),
        seed=42,
    )

    def __init__(self, config: Config) -> None:
        super().__init__()
        n_kv_head = config.n_kv_head or config.n_head
        head_size(config.n_embd, config.n_head, rotary=True)
        if config.n_head % n_kv_head:
            raise UsageError("n_kv_head must divide n_head")
        if not 1 <= config.top_k <= config.num_experts:
            raise UsageError("top_k must be between 1 and num_experts")
        self.config = config
        self.lm = OlmoeForCausalLM(
            OlmoeConfig(
                vocab_size=config.vocab_size,
                hidden_size=config.n_embd,
                intermediate_size=config.ffn_size,
                num_hidden_layers=config.n_layer,
                num_attention_heads=config.n_head,
                num_key_value_heads=n_kv_head,
                num_experts=config.num_experts,
                num_experts_per_tok=config.top_k,
                max_position_embeddings=config.block_size,
                pad_token_id=None,
                eos_token_id=None,
                use_cache=False,
                attn_implementation="sdpa",
                # The grouped kernel needs 16-byte rows and ignores autocast.
                experts_implementation="eager",
            )
        )

    def stored_as(self, name: str, value: Tensor) -> Iterator[tuple[str, Tensor]]:
        """In memory a layer's experts are stacked; published files hold them one by one."""
        name = name.removeprefix("lm.")
        owner, _, leaf = name.rpartition(".")
        if not owner.endswith(".experts"):
            yield name, value
            return
        parts = ("gate_proj", "up_proj") if leaf == "gate_up_proj" else (leaf,)
        for index, expert in enumerate(value):
            for part, view in zip(parts, expert.chunk(len(parts)), strict=True):
                yield f"{owner}.{index}.{part}.weight", view

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        output = self.lm(input_ids=inputs, output_router_logits=True)
        balance = self.lm.router_aux_loss_coef * output.aux_loss
        return cross_entropy(output.logits, targets) + balance
