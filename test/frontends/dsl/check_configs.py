"""Each shipped model refuses a config that asks for what it does not compute."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SMALL = {"num_hidden_layers": 2, "hidden_size": 64}
WINDOWED = {"model_type": "mistral", "sliding_window": 4}
# The last key of each is the one that the message must name.
REFUSED: dict[str, list[dict[str, object]]] = {
    "rwkv7_tts": [
        {"model_type": "rwkv6"},
        {"hidden_act": "gelu"},
        {"norm_first": False},
        {"norm_bias": False},
        {"attn": {"layers": [1], "num_heads": 2}},
        {"value_dim": [64, 128]},
        {"value_dim": 128},
        {"tie_word_embeddings": True},
    ],
    "llama": [
        {"layer_types": ["full_attention", "sliding_attention"]},
        WINDOWED | {"layer_types": ["full_attention", "sliding_attention"]},
        {"mlp_layer_types": ["dense", "sparse"]},
        {"per_layer_config": {"1": {"intermediate_size": 3}}},
        {"model_type": "qwen2", "mlp_bias": True},
        {"is_causal": False},
    ],
    "olmoe": [{"head_dim": 6}, {"sliding_window": 4}, {"is_causal": False}],
    "gpt2": [{"is_causal": False}],
}
# Each with a text that the program then has.
ACCEPTED: list[tuple[str, dict[str, object], str]] = [
    ("rwkv7_tts", {"norm_eps": 0.5, "value_dim": [64, 64]}, "eve.constant 5.000000e-01"),
    ("rwkv7_tts", {"hidden_ratio": 3.3, "value_dim": 64}, '["ffn_size", "224"]'),
    ("rwkv7_tts", {"num_heads": 4, "attn": None}, '["n_head", "4"]'),
    ("rwkv7_tts", {"num_heads": 4, "head_dim": 32}, '["n_head", "2"]'),
    ("llama", WINDOWED | {"layer_types": ["sliding_attention"] * 2}, "window 4"),
    ("llama", {"attention_dropout": 0.375}, "eve.constant 3.750000e-01"),
    ("olmoe", {"attention_dropout": 0.375}, "eve.constant 3.750000e-01"),
    ("olmoe", {"num_local_experts": 9}, '["num_experts", "9"]'),
    ("gpt2", {"num_attention_heads": 2}, '["n_head", "2"]'),
]


def compile_with(model: str, config: dict[str, object]) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        print(json.dumps(SMALL | config), file=file, flush=True)
        source = Path(sys.argv[1], f"{model}.dsl")
        command = ["eve-compile", str(source), "--config", file.name, "--emit", "import"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def main() -> None:
    for model, configs in REFUSED.items():
        for config in configs:
            result = compile_with(model, config)
            assert result.returncode == 1, (model, config)
            assert [*config][-1] in result.stderr, (model, config, result.stderr)
    for model, config, text in ACCEPTED:
        result = compile_with(model, config)
        assert text in result.stdout, (model, config, result.stderr)


if __name__ == "__main__":
    main()
