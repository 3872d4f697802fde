"""Records become ragged rows, of which only some tokens are scored."""

import json
import random
import re
import statistics

from harness import BIN, INPUTS, TestCase, compiled, defines, read_lines, read_steps, run

MODEL = INPUTS / "dialogue.dsl"
# The model's: where its markers and questions start among the tokens, and its longest row.
MARKER, QUESTION, BLOCK = 12, 14, 128


def dialogue(*flags, **consts):
    return compiled(MODEL, *defines(**consts), *flags)


def record(question, answer, **others):
    """Its answer and the end make `answer` targets."""
    draw = random.Random(f"{question} {answer}")
    return {
        "q": draw.choices(range(11), k=question),
        "a": draw.choices(range(11), k=answer - 1),
    } | others


class RowsTestCase(TestCase):
    def write(self, *records, name="data.jsonl"):
        path = self.folder / name
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        return path

    def train(self, program, data, *flags, order="sequential"):
        out = self.folder / f"run-{len(list(self.folder.iterdir()))}"
        self.said = run(program, "--data", data, "--out", out, f"--data-order={order}", *flags)
        return out

    def score(self, program, weights, data, *flags):
        result = run(program, "eval", "--init-from", weights, "--data", data, "--json", *flags)
        return json.loads(result.stdout)

    def assertSameRun(self, first, second, keys=("loss", "grad_norm", "accuracy")):
        self.assertTrue(read_steps(first))
        for one, other in zip(read_steps(first), read_steps(second), strict=True):
            for key in keys:
                self.assertAlmostEqual(one[key], other[key], delta=2e-5, msg=key)


class Scoring(RowsTestCase):
    def test_every_target_of_a_step_weighs_the_same(self):
        short, long = record(3, 10), record(7, 100)
        data = self.write(short, long)
        batched = self.train(dialogue(batch_size=2), data, "--max-steps=3")
        self.assertSameRun(batched, self.train(dialogue(), data, "--max-steps=3", "--grad-accum=2"))

        start = self.train(dialogue(), data, "--max-steps=1", "--lr=0")
        alone = [self.score(dialogue(), start, self.write(each)) for each in (short, long)]
        self.assertEqual([each["tokens"] for each in alone], [10, 100])
        expected = (10 * alone[0]["loss"] + 100 * alone[1]["loss"]) / 110
        self.assertAlmostEqual(read_steps(batched)[0]["loss"], expected, delta=1e-5)

    def test_a_micro_batch_with_no_target_adds_nothing(self):
        useful, unscored = record(3, 10), record(BLOCK, 5)
        alone = self.train(dialogue(), self.write(useful), "--max-steps=3", "--balance=1")
        flags = ["--max-steps=3", "--balance=1", "--grad-accum=2"]
        self.assertSameRun(alone, self.train(dialogue(), self.write(unscored, useful), *flags))
        self.assertIn("Cutting 1 of the 2 records", self.said.stdout)

    def test_a_step_with_no_target_is_skipped(self):
        useful, unscored = record(3, 10), record(BLOCK, 5)
        alone = read_steps(self.train(dialogue(), self.write(useful), "--max-steps=2"))
        steps = read_steps(self.train(dialogue(), self.write(useful, unscored), "--max-steps=3"))
        self.assertEqual(
            [each["loss"] for each in steps], [alone[0]["loss"], None, alone[1]["loss"]]
        )
        self.assertRegex(self.said.stderr, "warning.*step 2")

    def test_the_id_of_padding_counts_where_it_is_real(self):
        data = self.write({"q": [0], "a": [0, 0, 0]})
        out = self.train(dialogue(), data, "--max-steps=30")
        self.assertEqual(self.score(dialogue(), out, data)["tokens"], 4)
        self.assertLess(read_steps(out)[-1]["loss"], 0.1)
        self.assertEqual(read_steps(out)[-1]["accuracy"], 1)

    def test_a_mean_over_positions_leaves_padding_out(self):
        records = [record(3, 4, hint=[7, 8]), record(9, 20)]
        out = self.train(dialogue(batch_size=2), self.write(*records), "--max-steps=1")
        tokens = []
        for each in records:
            tokens += [QUESTION + i for i in each.get("hint", []) + each["q"]]
            tokens += [MARKER + 1, *each["a"]]
        self.assertAlmostEqual(
            read_steps(out)[0]["mean_token"], statistics.mean(tokens), delta=1e-5
        )

    def test_padding_does_not_move_a_balance_loss(self):
        data, flags = self.write(record(6, 7)), ["--max-steps=3", "--balance=5"]
        exact = self.train(dialogue(block_size=13), data, *flags)
        self.assertSameRun(exact, self.train(dialogue(), data, *flags), ("balance", "grad_norm"))

    def test_dropout_differs_between_steps_places_and_micro_batches(self):
        data, flags = self.write(record(6, 30)), ["--drop=0.5", "--lr=0"]
        steps = read_steps(self.train(dialogue(), data, "--max-steps=2", *flags))
        masks = [step[key] for step in steps for key in ("mask", "next_mask")]
        self.assertEqual(len(set(masks)), 4)
        both = read_steps(self.train(dialogue(), data, "--max-steps=1", "--grad-accum=2", *flags))
        self.assertAlmostEqual(both[0]["mask"], (masks[0] + masks[2]) / 2, delta=1e-6)


class Runs(RowsTestCase):
    def setUp(self):
        super().setUp()
        self.data = self.write(*(record(n % 5, 2 + 6 * n, hint=[n % 11]) for n in range(11)))

    def test_epochs_set_the_number_of_steps(self):
        def count(*flags):
            return len(read_steps(self.train(dialogue(batch_size=2), self.data, *flags)))

        self.assertEqual(count(), 2 * 5)
        self.assertEqual(count("--epochs=3", "--grad-accum=2"), 3 * 2)
        self.assertEqual(count("--max-steps=4"), 4)
        self.assertEqual(count("--epochs=1", "--longest=30"), 2)
        self.assertRegex(
            self.said.stdout, r"Skipping 6 of the 11 records .*dialogue.dsl:\d+: require"
        )
        both = ["--epochs=1", "--max-steps=1", "--out", self.folder / "both"]
        refusal = run(dialogue(), "--data", self.data, *both, status=2)
        self.assertIn("Pass one of them", refusal.stderr)

    def test_a_resumed_run_has_the_same_bits(self):
        program, flags = dialogue(batch_size=2), ["--drop=0.2", "--val-split=0.3"]
        whole = self.train(program, self.data, *flags, order="random")
        parts = self.train(program, self.data, *flags, "--stop-at-step=3", order="random")
        run(program, "--out", parts, "--resume")
        self.assertSameBits(whole, parts)
        held = self.score(dialogue(), whole, self.data, "--val-split=0.3")
        self.assertEqual(held["tokens"], 50 + 56 + 62)
        self.assertAlmostEqual(read_lines(whole)[-1]["val_loss"], held["loss"], delta=1e-5)

    def test_a_resume_refuses_other_records(self):
        out = self.train(dialogue(), self.data, "--stop-at-step=1")
        self.data.write_text(self.data.read_text().replace('"hint": [3]', '"hint": [4]'))
        refusal = run(dialogue(), "--out", out, "--resume", status=1)
        self.assertIn("holds other tokens", refusal.stderr)

    def test_text_is_tokenized(self):
        data = self.write({"q": "2 · 3?", "a": "six"})
        out = self.train(dialogue(as_text=1), data, "--max-steps=1")
        tokens = [257 + 2 + byte for byte in "2 · 3?".encode()] + [257 + 1, *b"six"]
        self.assertAlmostEqual(
            read_steps(out)[0]["mean_token"], statistics.mean(tokens), delta=1e-4
        )


class Prompts(RowsTestCase):
    def learn(self, program, *records):
        out = self.train(program, self.write(*records), "--max-steps=400", "--grad-accum=2")

        def answer(*flags, status=0):
            result = run(
                program, "generate", "--init-from", out, "--top-k=1", *flags, status=status
            )
            return result.stderr if status else result.stdout

        return answer

    def test_ids_are_answered_up_to_the_end(self):
        answer = self.learn(dialogue(), {"q": [1], "a": [3, 4]}, {"q": [2], "a": [5, 6, 7]})
        self.assertEqual(answer("--prompt-ids=1"), "3 4\n")
        self.assertEqual(answer('--prompt-row={"q": [2]}'), "5 6 7\n")
        self.assertEqual(answer('--prompt-row={"q": [2], "a": [5]}', "--max-tokens=1"), "5 6\n")
        self.assertIn('"q" is missing', answer('--prompt-row={"a": [2]}', status=1))
        self.assertIn("from 0 to 10", answer("--prompt-ids=11", status=2))

    def test_text_is_answered_with_text(self):
        answer = self.learn(dialogue(as_text=1), {"q": "1", "a": "one"}, {"q": "6", "a": "six"})
        self.assertEqual([answer("--prompt=1"), answer("--prompt=6")], ["one\n", "six\n"])


class Ranks(RowsTestCase):
    def compare(self, records, *compiling, ranks=("--nproc=2",), alone=("--grad-accum=2",)):
        data = self.write(*records)
        flags = ["--max-steps=4", "--drop=0.3", "--balance=1", "--val-data", data]
        one = self.train(dialogue(), data, *flags, *alone, order="random")
        many = self.train(dialogue(*compiling), data, *flags, *ranks, order="random")
        self.assertSameRun(one, many, ("loss", "grad_norm", "accuracy", "balance", "mask"))
        losses = [read_lines(out)[-1]["val_loss"] for out in (one, many)]
        self.assertAlmostEqual(*losses, delta=2e-5)

    def test_data_ranks_with_unequal_rows_and_one_with_no_target(self):
        records = [record(3, 10, hint=[1, 2]), record(7, 100), record(BLOCK, 5)]
        self.compare(records)
        self.compare(records, "--zero=3")

    def test_tensor_parallel_ranks_draw_the_masks_of_one(self):
        self.compare([record(3, 10), record(7, 70)], "--mesh=tp=2", alone=())


class ShortRows(RowsTestCase):
    def test_a_micro_batch_takes_the_shortest_copy_that_holds_it(self):
        for length, entry in [(32, "micro_step.32"), (33, "micro_step.64"), (97, "micro_step")]:
            self.train(dialogue(), self.write(record(2, length - 2)), "--max-steps=1", "--profile")
            self.assertEqual(set(re.findall(r"micro_step[.\d]*", self.said.stdout)), {entry})

    def test_a_card_goes_from_one_copy_to_another(self):
        data, flags = self.write(record(3, 10), record(7, 100)), ["--max-steps=6", "--drop=0.3"]
        expected, out = self.train(dialogue(), data, *flags), self.folder / "card"
        program = dialogue("--target=cuda", "--precision=fp32")
        run(
            BIN / "eve-sim",
            program,
            "--data",
            data,
            "--data-order=sequential",
            "--out",
            out,
            *flags,
        )
        self.assertSameRun(expected, out)
