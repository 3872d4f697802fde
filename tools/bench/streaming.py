"""How fast documents become GPT-2 batches, in how much memory, and how long a step waits."""

import json
import os
import statistics
import subprocess
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import tiktoken
import tiktoken.load
import zstandard
from huggingface_hub import hf_hub_download
from tiktoken_ext.openai_public import r50k_pat_str

from rows import ROOT, Row
from sides import MIB, spread
from table import format_table

# More than the shuffle buffer holds, so that the smaller corpus fills it too.
CORPUS_BYTES = 24 * MIB
DOCUMENT_CHARACTERS = 4096
ROWS_IN_GROUP = 1000
ROUNDS = 3
# Far smaller than GPT-2, so it eats tokens faster and is the harder case.
MODEL = Row("gpt2", {"n_layer": 2, "n_embd": 64, "n_head": 2, "block_size": 256, "batch_size": 4})
STEPS = 40


@dataclass(frozen=True)
class Epoch:
    tokens: float
    first_batch: float  # seconds
    seconds: float
    peak_bytes: float


def find_tokenizer() -> Path:
    if data := os.environ.get("EVE_TEST_DATA"):
        return Path(data) / "tokenizers/gpt2"
    files = [
        hf_hub_download("openai-community/gpt2", name) for name in ("vocab.json", "merges.txt")
    ]
    return Path(files[0]).parent


def gather_documents() -> list[str]:
    """Real text that does not repeat, which a cache of words would flatter: installed Python."""
    documents: list[str] = []
    size = 0
    for path in sorted(Path(sysconfig.get_path("purelib")).rglob("*.py")):
        # Indentation would make a token of each space.
        text = " ".join(path.read_text(errors="replace").split())
        starts = range(0, len(text), DOCUMENT_CHARACTERS)
        documents += [text[start : start + DOCUMENT_CHARACTERS] for start in starts]
        size += len(text)
        if size >= CORPUS_BYTES:
            break
    return [document for document in dict.fromkeys(documents) if document.strip()]


def write_corpus(path: Path, documents: list[str], copies: int) -> Path:
    if path.suffix == ".zst":
        lines = "".join(json.dumps({"text": text}) + "\n" for text in documents)
        path.write_bytes(zstandard.compress(lines.encode()) * copies)
    else:
        table = pa.concat_tables([pa.table({"text": documents})] * copies)
        pq.write_table(table, path, row_group_size=ROWS_IN_GROUP)
    return path


def read_epoch(tokenizer: Path, corpus: Path) -> Epoch:
    core = str(min(os.sched_getaffinity(0)))
    command = ["taskset", "-c", core, str(ROOT / "build/bin/eve-data-rate")]
    return Epoch(*map(float, subprocess.check_output([*command, tokenizer, corpus]).split()))


def time_tiktoken(encoding: tiktoken.Encoding, documents: list[str]) -> float:
    """Tokens a second, with a separator for each document, on text that is already in memory."""
    start = time.perf_counter()
    tokens = sum(len(encoding.encode_ordinary(document)) + 1 for document in documents)
    return tokens / (time.perf_counter() - start)


def measure_wait(program: Path, tokenizer: Path, corpus: Path) -> float:
    """The share of the steps after the first that is spent on getting batches."""
    out = corpus.with_suffix(".run")
    flags = [f"--data={corpus}", f"--tokenizer={tokenizer}", f"--max-steps={STEPS}", f"--out={out}"]
    subprocess.run(
        [program, *flags, "--save-every=0", "--warmup-steps=0"],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    steps = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()[1:]]
    return float(
        sum(step["time.data"] for step in steps) / sum(step["time.step"] for step in steps)
    )


def measure_source(corpus: Path, documents: list[str], tokenizer: Path) -> dict[str, str]:
    """The cells of one line of the table. The model lies beside `corpus`, which is written here."""
    ranks = tiktoken.load.data_gym_to_mergeable_bpe_ranks(
        str(tokenizer / "merges.txt"), str(tokenizer / "vocab.json")
    )
    encoding = tiktoken.Encoding("", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    write_corpus(corpus, documents, 1)
    epochs, peers = [], []
    for _ in range(ROUNDS):
        epochs.append(read_epoch(tokenizer, corpus))
        peers.append(time_tiktoken(encoding, documents))
    rates = [epoch.tokens / epoch.seconds for epoch in epochs]
    waiting = measure_wait(corpus.with_name(MODEL.model), tokenizer, corpus)
    tenfold = read_epoch(tokenizer, write_corpus(corpus, documents, 10))
    return {
        "M tokens/s": spread([rate / 1e6 for rate in rates], 2),
        "tiktoken's": spread([rate / 1e6 for rate in peers], 2),
        "eve's speed-up": spread([a / b for a, b in zip(rates, peers, strict=True)], 2),
        "first batch, s": f"{statistics.median(epoch.first_batch for epoch in epochs):.2f}",
        "peak MiB": f"{max(epoch.peak_bytes for epoch in epochs) / MIB:.0f}",
        "at 10x": f"{tenfold.peak_bytes / MIB:.0f}",
        "of a step waiting": f"{waiting:.2%}",
    }


def compare_data() -> None:
    tokenizer, documents = find_tokenizer(), gather_documents()
    with tempfile.TemporaryDirectory(prefix="eve-bench-") as name:
        program = Path(name) / MODEL.model
        subprocess.run([*MODEL.compile_command, "--no-self-test", "-o", program], check=True)
        lines = [
            {"source": source} | measure_source(program.with_name(file), documents, tokenizer)
            for source, file in (("zstd JSONL", "corpus.jsonl.zst"), ("Parquet", "corpus.parquet"))
        ]
    size = sum(len(document.encode()) for document in documents) / MIB
    print(f"\ndata: {len(documents):,} documents, {size:.0f} MiB, GPT-2's tokenizer, one core\n")
    print(format_table(lines), flush=True)
