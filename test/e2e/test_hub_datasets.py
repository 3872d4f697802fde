"""From a data set's id, subset and split to its files."""

import codecs

from hub_layouts import LAYOUTS, SUBSETS, list_files
from hubs import CLIENT, HubTestCase
from mock_hub import cut, refuse


class Listing(HubTestCase):
    def list(self, *words, **variables):
        lines = self.client("list", *words, **variables).stdout.splitlines()
        return [line.split("\t")[0].split("@")[1].split("/", 1)[1] for line in lines]

    def publish(self, layout, **changes):
        return self.hub.publish("datasets/acme/web", list_files(layout) | changes)

    def test_layouts(self):
        for layout, (_, splits, _) in LAYOUTS.items():
            self.publish(layout)
            for (subset, split), expected in splits.items():
                with self.subTest(layout=layout, subset=subset, split=split):
                    self.assertEqual(self.list("acme/web", subset, split), expected)
                    self.assertEqual(self.list(f"acme/web:{subset}:{split}"), expected)

    def test_spellings(self):
        self.publish("subsets")
        self.hub.aliases["datasets/web"] = "datasets/acme/web"
        sample = ["sample/10BT/000.parquet", "sample/10BT/001.parquet"]
        for name in (
            "web:sample-10BT",
            "acme/web/sample-10BT",
            "acme/web/sample/10BT/",
            "acme/web/sample/10BT/*.parquet",
            "hf://datasets/acme/web@main/**/10BT/*",
        ):
            self.assertEqual(self.list(name), sample, name)
        self.assertEqual(self.list("acme/web:sample-10BT:train", "deep", "test"), sample)
        self.assertEqual(self.list("acme/web/held/b.parquet"), ["held/b.parquet"])
        for name in "acme/web:2024:val", "acme/web/years/2024:validation":
            self.assertEqual(self.list(name), ["years/2024/dev.parquet"])
        self.publish("names")
        self.assertEqual(self.list("acme/web:validation"), ["wiki.valid.json.gz"])

    def test_a_card_from_another_system(self):
        for ending in "\r\n", "\r":
            card = codecs.BOM_UTF8 + SUBSETS.replace("\n", ending).encode()
            self.publish("subsets", **{"README.md": card})
            self.assertEqual(self.list("acme/web:inside"), ["years/2024/train.parquet"])

    def test_errors_say_what_there_is(self):
        self.publish("subsets")
        for name, expected in [
            (":sample-10bt", "default, sample-10BT, deep, 2024, inside.*acme/web:sample-10BT$"),
            (":sample-10BT:validation", "no split 'validation'. Its splits are: train, test"),
            ("/nowhere", "no file or folder nowhere"),
            ("/*.zst", "has no file"),
        ]:
            self.assertRegex(self.refusal("list", f"acme/web{name}"), expected)
        for readme, expected in [
            (
                SUBSETS.replace("name: default", "name: all"),
                "no default subset. Its subsets are: all",
            ),
            ("---\na: 1\nb: [\n---\n", "README.md: line 4 is not YAML"),
        ]:
            self.publish("subsets", **{"README.md": readme})
            self.assertIn(expected, self.refusal("list", "acme/web"))
        self.hub.publish("datasets/acme/web", {"a.csv": "", "b.csv": "", "LICENSE.txt": ""})
        self.assertIn("has only a.csv", self.refusal("list", "acme/web"))

    def test_notes_beside_the_data_are_left_out(self):
        notes = dict.fromkeys(("LICENSE.txt", "CHANGES.md", "stats.csv"), "A note.")
        self.hub.publish("datasets/acme/web", notes | {"all.parquet": bytes(100)})
        self.assertEqual(self.list("acme/web"), ["all.parquet"])

    def test_pages(self):
        paths = [f"data/{number:02}.jsonl" for number in range(11)]
        self.hub.publish("datasets/acme/web", dict.fromkeys(paths, "{}"))
        self.hub.page_size = 4
        self.hub.disturb("cursor=8", refuse(503, {"Retry-After": 0}), times=2)
        self.assertIn("used up", self.refusal("list", "acme/web", EVE_HUB_RETRIES=1))
        self.hub.requests.clear()
        self.hub.disturb("cursor=4", cut(20))
        self.assertEqual(self.list("acme/web"), paths)
        self.assertEqual(self.hub.count("/tree/"), 3 + 1)

    def test_a_long_listing_is_fetched_once(self):
        paths = [f"global_{n // 279:03}/shard_{n:08}.jsonl.zst" for n in range(27_900)]
        commit = self.hub.publish("datasets/acme/web", dict.fromkeys(paths, b""))
        self.hub.page_size = 10_000
        for process in [self.start(CLIENT, "list", "acme/web") for _ in range(2)]:
            self.assertEqual(self.finish(process)[0].count(b"\n"), len(paths))
        self.assertEqual(self.hub.count("/tree/"), 3)
        self.hub.requests.clear()
        self.assertTrue(self.list(f"acme/web@{commit}") == paths)
        self.assertEqual(self.hub.requests, [])

    def test_a_small_split_is_kept_and_serves_offline(self):
        self.publish("marked")
        self.assertEqual(self.client("read", "acme/web").stdout, "b.jsonl")
        self.assertEqual(self.downloads(), ["README.md", "b.jsonl"])
        self.hub.requests.clear()
        self.assertEqual(self.client("read", "acme/web", HF_HUB_OFFLINE=1).stdout, "b.jsonl")
        self.assertIn("HF_HUB_OFFLINE", self.refusal("read", "acme/web:a", HF_HUB_OFFLINE=1))
        for tree in self.hub.cache.glob("*/trees/*"):
            tree.unlink()
        result = self.client("read", "acme/web", HF_HUB_OFFLINE=1)
        self.assertEqual(result.stdout, "b.jsonl")
        self.assertIn("only the files in the cache", result.stderr)
        self.assertEqual(self.hub.requests, [])
