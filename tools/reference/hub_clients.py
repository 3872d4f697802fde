"""Share a cache with huggingface_hub, and choose a data set's files as datasets does."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLIENT = Path(os.environ.get("EVE_BIN", ROOT / "build/bin")).parent / "test/runtime/hub/HubClient"

sys.path.append(str(ROOT / "test/e2e"))
mock_hub = importlib.import_module("mock_hub")
hub_layouts = importlib.import_module("hub_layouts")

MODEL = {"config.json": b"{}", "model.safetensors": bytes(range(256)), "sub/vocab.json": b"[]"}
DATA = {"README.md": b"A card.", "train.jsonl": b'{"text": "a"}\n'}

# The libraries read their variables when they are imported, so each script has its own process.
READ_CACHE = """
import huggingface_hub as hub
from pathlib import Path
for name in "config.json", "model.safetensors", "sub/vocab.json":
    print(Path(hub.hf_hub_download("acme/tiny", name)).read_bytes().hex())
print(Path(hub.hf_hub_download("acme/web", "train.jsonl", repo_type="dataset")).read_bytes().hex())
assert hub.try_to_load_from_cache("acme/tiny", "merges.txt") is hub._CACHED_NO_EXIST
assert Path(hub.snapshot_download("acme/tiny"), "config.json").exists()
found = hub.scan_cache_dir()
assert len(found.repos) == 2 and not found.warnings, found
"""
FILL_BY_FILE = """
import huggingface_hub as hub
for name in "config.json", "model.safetensors":
    hub.hf_hub_download("acme/tiny", name)
hub.snapshot_download("acme/web", repo_type="dataset")
"""
HOLD_LOCK = """
import sys
from huggingface_hub.utils import WeakFileLock
with WeakFileLock(sys.argv[1]):
    print(flush=True)
    sys.stdin.read()
"""
RESOLVE = """
import datasets, json, sys
for name, subset, split in json.loads(sys.argv[1]):
    files = datasets.load_dataset_builder(name, subset or None).config.data_files[split]
    print(json.dumps([file.split("@")[1].split("/", 1)[1] for file in files]))
"""


def call(environment: Mapping[str, str], *words: object) -> str:
    command = [str(word) for word in words]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def check_our_cache(folder: Path) -> Iterator[str]:
    with mock_hub.MockHub(folder) as hub:
        hub.publish("acme/tiny", MODEL)
        hub.publish("datasets/acme/web", DATA)
        for words in ("weights", "acme/tiny"), ("tokenizer", "acme/tiny/sub"), ("read", "acme/web"):
            call(hub.environment(), CLIENT, *words)
        expected = [content.hex() for content in (*MODEL.values(), DATA["train.jsonl"])]
        hub.requests.clear()
        offline = hub.environment(HF_HUB_OFFLINE=1)
        assert call(offline, sys.executable, "-c", READ_CACHE).split() == expected
        yield "huggingface_hub reads it offline"
        assert call(hub.environment(), sys.executable, "-c", READ_CACHE).split() == expected
        assert not [each for each in hub.find("/resolve/|/cdn/|/tree/") if each.method == "GET"]
        yield "online it downloads and lists nothing"


def check_their_cache(folder: Path) -> Iterator[str]:
    with mock_hub.MockHub(folder) as hub:
        hub.publish("acme/tiny", MODEL)
        hub.publish("datasets/acme/web", DATA)
        call(hub.environment(), sys.executable, "-c", FILL_BY_FILE)
        for name, offline in ("offline", 1), ("online", 0):
            hub.requests.clear()
            environment = hub.environment(HF_HUB_OFFLINE=offline)
            snapshot = Path(call(environment, CLIENT, "weights", "acme/tiny").strip())
            assert (snapshot / "model.safetensors").read_bytes() == MODEL["model.safetensors"]
            assert call(environment, CLIENT, "read", "acme/web").encode() == DATA["train.jsonl"]
            assert not hub.find("" if offline else "/resolve/|/cdn/|datasets.*/tree/"), hub.requests
            yield f"eve reads it {name}"


def check_lock(folder: Path) -> Iterator[str]:
    with mock_hub.MockHub(folder) as hub:
        hub.publish("acme/tiny", MODEL)
        etag = mock_hub.git_hash(MODEL["config.json"])
        lock = hub.cache / ".locks/models--acme--tiny" / f"{etag}.lock"
        lock.parent.mkdir(parents=True)
        pipe = subprocess.PIPE
        holding = [sys.executable, "-c", HOLD_LOCK, str(lock)]
        with subprocess.Popen(holding, stdin=pipe, stdout=pipe) as holder:
            assert holder.stdout and holder.stdout.readline()
            fetching = [str(CLIENT), "config", "acme/tiny"]
            client = subprocess.Popen(fetching, env=hub.environment(), stdout=pipe, stderr=pipe)
            try:
                client.wait(timeout=3)
            except subprocess.TimeoutExpired:
                yield "eve waits for huggingface_hub's lock"
            assert not hub.find("/resolve/")
        client.communicate()
        assert client.returncode == 0
        yield "and then goes on"


def check_files(folder: Path) -> Iterator[str]:
    with mock_hub.MockHub(folder) as hub:
        cases = []
        for layout, (_, splits, _) in hub_layouts.LAYOUTS.items():
            hub.publish(f"datasets/acme/{layout}", hub_layouts.list_files(layout))
            cases += [(f"acme/{layout}", subset, split) for subset, split in splits]
        answers = call(hub.environment(), sys.executable, "-c", RESOLVE, json.dumps(cases))
        for case, answer in zip(cases, answers.splitlines(), strict=True):
            lines = call(hub.environment(), CLIENT, "list", *case).splitlines()
            ours = [line.split("\t")[0].split("@")[1].split("/", 1)[1] for line in lines]
            assert sorted(ours) == sorted(json.loads(answer)), (case, ours, answer)
        yield f"the files of {len(cases)} splits"


CHECKS: dict[str, Callable[[Path], Iterator[str]]] = {
    "our-cache": check_our_cache,
    "their-cache": check_their_cache,
    "lock": check_lock,
    "files": check_files,
}
