"""The same documents give the same results, whatever kind of file holds them."""

import gzip
import json
import shutil

from harness import BIN, INPUTS, ROOT, TestCase, compiled, evaluate, run, small_moe

PARQUET = ROOT / "test/runtime/documents/fixtures"
# The rows of its pages-*.parquet that are neither null nor blank.
TEXTS = [f"é{row % 3 if row < 20 else row}" for row in range(120) if row % 9 not in (4, 7)]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()


def show(*words):
    return [json.loads(line) for line in run(BIN / "eve-data", "show", *words).stdout.splitlines()]


class DataFormats(TestCase):
    def write(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def need_arrow(self):
        result = run(
            BIN / "eve-data", "show", PARQUET / "empty.parquet", "--text-field=x", status=1
        )
        if "built without Apache Arrow" in result.stderr:
            self.skipTest("built without Apache Arrow")

    def train(self, data):
        run(small_moe(), "--data", data, "--max-steps=1", "--out", out := self.folder / "run")
        return out

    def test_a_moved_executable_reads_parquet_with_no_environment(self):
        self.need_arrow()
        weights = self.train(lines := self.write("a.jsonl", LINES))
        moved = shutil.copy(small_moe(), self.folder / "moved")
        flags = ["--init-from", weights, "--data", PARQUET / "pages-v2.parquet", "--json"]
        loss = json.loads(run(moved, "eval", *flags, env={}).stdout)["loss"]
        self.assertEqual(loss, evaluate(small_moe(), weights, lines))
        result = run(moved, "eval", *flags, env={"EVE_ARROW_DIR": str(self.folder)}, status=1)
        self.assertRegex(result.stderr, r"pages-v2\.parquet.*pip install")

    def test_rows_take_lists_of_ids_from_parquet(self):
        self.need_arrow()
        turns = [{"q": [row] * row, "a": list(range(row + 1))} for row in range(7)]
        lines = self.write("a.jsonl", "\n".join(map(json.dumps, turns)).encode())
        outs = self.folder / "lines", self.folder / "table"
        for data, out in zip((lines, PARQUET / "dialogue.parquet"), outs, strict=True):
            run(compiled(INPUTS / "dialogue.dsl"), "--data", data, "--max-steps=9", "--out", out)
        self.assertSameBits(*outs)

    def test_compressed_bytes_are_the_same_tokens(self):
        content = bytes(range(1, 256)) * 3
        weights = self.train(plain := self.write("a", content))
        packed = self.write("b", gzip.compress(content[:100]) + gzip.compress(content[100:]))
        self.assertEqual(*(evaluate(small_moe(), weights, data) for data in (plain, packed)))

    def test_show_prints_a_folder_of_several_kinds(self):
        self.write("d/README.md", b"No data")
        self.write("d/a.TXT", b"\xef\xbb\xbfx" + "é".encode() * 40_000 + b'"\n\xff')
        self.write("d/b/c.txt", gzip.compress(LINES))
        wanted = [{"text": text} for text in ["x" + "é" * 40_000 + '"\n\ufffd', *TEXTS]]
        self.assertEqual(show(self.folder / "d"), wanted)
        self.assertEqual(show(self.folder / "d", "--limit=2"), wanted[:2])
        self.assertEqual(show(self.folder / "**/c.*"), wanted[1:])

    def test_show_prints_whole_records(self):
        records = [{"ids": [1, 2], "body": "a\nb"}, {"ids": [], "body": "c"}]
        array = self.write("a.json", json.dumps(records, indent=2).encode())
        self.assertEqual(show(array, "--records"), records)
        self.assertEqual(show(array, "--text-field=body"), [{"text": "a\nb"}, {"text": "c"}])
        result = run(BIN / "eve-data", "show", array, status=1)
        self.assertRegex(result.stderr, r"a\.json:2: .*has ids, body.*--text-field")
