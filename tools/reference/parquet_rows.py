"""Compare the rows of Parquet files with pyarrow's."""

import itertools
import json
import math
import os
import random
import subprocess
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

TOOL = Path(__file__).resolve().parents[2] / "build/bin/eve-data"
CODECS = ("none", "snappy", "gzip", "zstd", "brotli", "lz4")
ENCODINGS = (None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY")  # None is a dictionary
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())
LETTERS = 'abc é東😀"\\\n\r\t\0\x7f\u2028'


def show(path: Path, *flags: str) -> list[Any]:
    result = subprocess.run([TOOL, "show", path, *flags], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return [json.loads(line) for line in result.stdout.splitlines()]


def as_json(value: object) -> object:
    """By the rules of docs/data-formats.md."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, tuple):
        return {"key": as_json(value[0]), "value": as_json(value[1])}
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"bytes": len(value)}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def compare(path: Path) -> int:
    """Whole records, and each column of text alone. Returns the number of rows."""
    table = pq.read_table(path)
    for index, field in enumerate(table.schema):
        if pa.types.is_temporal(field.type) or pa.types.is_decimal(field.type):
            table = table.set_column(index, field.name, table[index].cast(pa.string()))
        elif field.type in TEXT_TYPES:
            texts = (as_json(text) for text in table[index].to_pylist())
            wanted = [{"text": text} for text in texts if text and str(text).strip(" \t\n\v\f\r")]
            assert show(path, f"--text-field={field.name}") == wanted, f"{field.name} of {path}"
    assert show(path, "--records") == as_json(table.to_pylist()), f"the records of {path}"
    return int(table.num_rows)


def make_table(dice: random.Random, rows: int) -> pa.Table:
    def column(draw: Callable[[], object], kind: pa.DataType | None = None) -> pa.Array:
        return pa.array([None if dice.random() < 0.1 else draw() for _ in range(rows)], kind)

    def text() -> str:
        return "".join(dice.choices(LETTERS, k=dice.choice([0, 1, 1, 5, 300])))

    def ids(count: int) -> list[int]:
        return [dice.randrange(128) for _ in range(count)]

    id_type = dice.choice([pa.int8(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64()])
    return pa.table(
        {
            "turns": column(lambda: [{"role": text(), "score": dice.random()}] * dice.randrange(3)),
            "text": column(text, pa.string()).cast(dice.choice(TEXT_TYPES)),
            "ids": column(
                lambda: ids(dice.randrange(40)), dice.choice([pa.list_, pa.large_list])(id_type)
            ),
            "pair": pa.array([ids(2) for _ in range(rows)], pa.list_(id_type, 2)),
            "hash": column(lambda: dice.getrandbits(64), pa.uint64()),
            "weight": column(lambda: dice.choice([dice.random(), math.inf]), pa.float32()),
            "tags": column(lambda: [(text(), True)], pa.map_(pa.string(), pa.bool_())),
            "source": column(lambda: dice.choice(["web", "book"])).dictionary_encode(),
            "audio": column(lambda: {"bytes": dice.randbytes(2)}),
            "day": column(lambda: dice.randrange(20_000), pa.date32()),
            "nothing": pa.nulls(rows),
        }
    )


def check_generated(folder: Path) -> Iterator[str]:
    layouts = list(itertools.product(CODECS, ("1.0", "2.0"), ENCODINGS))
    rows = 0
    for seed, (codec, version, encoding) in enumerate(layouts):
        dice = random.Random(seed)
        pq.write_table(
            make_table(dice, dice.randrange(20, 900)),
            path := folder / f"{codec}-{version}-{encoding}.parquet",
            compression=codec,
            data_page_version=version,
            use_dictionary=encoding is None,
            column_encoding=encoding and {"text": encoding},
            dictionary_pagesize_limit=2000,
            data_page_size=3000,
            write_batch_size=32,
            row_group_size=dice.choice([7, 300, 1000]),
        )
        rows += compare(path)
    yield f"{rows:,} rows of {len(layouts)} files"


def check_published(_: Path) -> Iterator[str]:
    outside = os.environ.get("EVE_TEST_DATA")
    paths = sorted(Path(outside, "parquet").rglob("*.parquet")) if outside else []
    if not paths:
        raise unittest.SkipTest("EVE_TEST_DATA names no folder with parquet/*.parquet")
    yield f"{sum(map(compare, paths)):,} rows of {len(paths)} files"


CHECKS: dict[str, Callable[[Path], Iterator[str]]] = {
    "generated": check_generated,
    "published": check_published,
}
