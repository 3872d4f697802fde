"""Ways in which data sets lay out their files, and the files of each subset and split.

`./dev parity hub` checks these answers against the datasets library.
"""

SUBSETS = """---
license: odc-by
configs:
- config_name: default
  data_files:
  - split: train
    path: data/*/*
- config_name: sample-10BT  # a comment
  data_files:
  - split: train
    path: sample/10BT/*
  - split: test
    path: [held/b.parquet, "held/a*"]
- {config_name: deep, data_files: "data/**/*.parquet"}
- config_name: "2024"
  data_dir: years/2024
- config_name: inside
  data_dir: years
  data_files: [2024/train.parquet]
---
# The card
---
"""
ONE_MARKED = """---
configs:
- {config_name: a, data_files: a.jsonl}
- {config_name: b, data_files: b.jsonl, default: true}
---
"""
SHARDS = [f"data/train-0000{number}-of-00002.parquet" for number in range(2)]
NESTED = [
    f"global-shard_0{n}_of_10/local-shard_0_of_10/shard_0_processed.jsonl.zst" for n in (1, 2)
]

# Each has a README or None, the files of each (subset, split), and other files.
LAYOUTS = {
    "subsets": (
        SUBSETS,
        {
            ("", "train"): ["data/x/0.parquet", "data/y/0.parquet"],
            ("sample-10BT", "train"): ["sample/10BT/000.parquet", "sample/10BT/001.parquet"],
            ("sample-10BT", "test"): ["held/b.parquet", "held/a1.parquet"],
            ("deep", "train"): ["data/top.parquet", "data/x/0.parquet", "data/y/0.parquet"],
            ("2024", "train"): ["years/2024/train.parquet"],
            ("2024", "validation"): ["years/2024/dev.parquet"],
            ("inside", "train"): ["years/2024/train.parquet"],
        },
        ["sample/100BT/000.parquet", "data/x/.hidden.parquet", "data/x/make.py"],
    ),
    "marked": (ONE_MARKED, {("", "train"): ["b.jsonl"], ("a", "train"): ["a.jsonl"]}, []),
    "sharded": (
        "No YAML here.",
        {
            ("", "train"): SHARDS,
            ("", "test_sft"): ["data/test_sft-00000-of-00001-9f8e.parquet"],
        },
        ["extra/train.parquet"],
    ),
    "folders": (
        None,
        {
            ("", "train"): ["en/my_training/test.jsonl", "train/a/0.jsonl"],
            ("", "validation"): ["val2/0.jsonl"],
            ("", "test"): ["eval/0.jsonl"],
        },
        ["train.jsonl", "pretrain/0.jsonl"],
    ),
    "names": (
        "---\nlicense: mit\n---\n",
        {
            ("", "train"): ["a/c4-train.00000.json.gz", "train_1.json.gz"],
            ("", "validation"): ["wiki.valid.json.gz"],
        },
        ["constraint.json.gz", "latest.json.gz"],
    ),
    "plain": (
        "A card.",
        {("", "train"): NESTED},
        [".gitattributes", "LICENSE.txt", "config.json", "__old__/0.jsonl.zst", ".x/0.jsonl.zst"],
    ),
}


def list_files(layout):
    readme, splits, others = LAYOUTS[layout]
    files = {path: path for paths in (*splits.values(), others) for path in paths}
    return files | ({"README.md": readme} if readme else {})
