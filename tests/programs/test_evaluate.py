"""nmt-evaluate's scores, tests and refusals. tests/nmt/metrics holds the metrics to sacreBLEU's figures."""

import gzip
import json

from support import ProgramTest, command


def damaged(lines, every):
    """Drops the second word of every so-manyth line."""
    return "".join(
        f"{' '.join(words[:1] + words[1 + (i % every == 0) :])}\n" for i, words in enumerate(map(str.split, lines))
    )


class EvaluateTest(ProgramTest):
    def setUp(self):
        super().setUp()
        for name, every in (("poor", 1), ("fair", 4), ("other", 5)):
            self.write(name, damaged(self.lines("tgt"), every))

    def evaluate(self, *files, status=0, stdin="", **options):
        return self.execute(command("nmt-evaluate", reference=list(files), **options), status, stdin)

    def scores(self, *files, **options):
        return json.loads(self.evaluate(*files, format="json", **options).stdout)


class Scores(EvaluateTest):
    def test_each_score_lies_in_its_interval_and_the_word_errors_are_counted(self):
        poor, fair = self.scores("tgt", "poor", "fair")["systems"]
        words = sum(len(line.split()) for line in self.lines("tgt"))
        self.assertAlmostEqual(poor["wer"]["score"], 100 * 200 / words)
        self.assertAlmostEqual(fair["wer"]["score"], 100 * 50 / words)
        for metric in ("bleu", "chrf", "wer"):
            self.assertTrue(fair[metric]["low"] < fair[metric]["score"] < fair[metric]["high"])
            self.assertEqual((poor[metric]["p_value"], round(fair[metric]["p_value"], 4)), (None, 0.0001))

    def test_the_verdict_follows_the_paired_test(self):
        text = self.evaluate("tgt", "fair", "poor", "other", "tgt").stdout
        self.assertIn("poor is worse than fair in BLEU, chrF and WER.", text)
        self.assertIn("other differs from fair by no more than chance would explain.", text)
        self.assertIn("tgt is better than fair in BLEU, chrF and WER.", text)
        self.assertEqual(self.scores("tgt", "fair", "fair")["systems"][1]["bleu"]["p_value"], 1)

    def test_further_references_need_the_systems_named(self):
        found = self.scores("tgt", "poor", system="poor")
        self.assertEqual((found["references"], found["systems"][0]["wer"]["score"]), (2, 0))

    def test_an_entry_of_a_word_list_is_right_or_wrong_as_a_whole(self):
        self.write("sounds", "k a m b j o\nm a r i t o\nk a l t͡ʃ e\na k t œ ʁ\n")
        found = self.scores("sounds", "-", stdin="k a m b i o\nm a r i t o\nk a l t͡ʃ e\na k t œ ʁ\n")
        self.assertEqual((found["word_list"], found["systems"][0]["wer"]["score"]), (True, 25))

    def test_text_without_spaces_has_errors_of_characters_unless_it_is_called_a_word_list(self):
        line = "私は毎朝早く起きて近くの公園を散歩しています。"
        self.write("ja", f"{line}\n" * 30)
        self.write("out", f"{line[1:]}\n" * 30)
        self.assertAlmostEqual(self.scores("ja", "out")["systems"][0]["wer"]["score"], 100 / len(line))
        self.assertEqual(self.scores("ja", "out", word_list=True)["systems"][0]["wer"]["score"], 100)

    def test_a_model_scores_as_in_nmt_translate(self):
        self.train(optim="adam", learning_rate=0.03, end_epoch=4)
        self.translate(src="src", tgt="tgt", output="out", save_metrics="metrics")
        written, model = self.scores("tgt", "out", model="m", src="src")["systems"]
        self.assertEqual(model["name"], "m_checkpoint.safetensors")
        for metric in ("bleu", "chrf"):
            self.assertEqual({written[metric]["score"], model[metric]["score"]}, {self.read_json("metrics")[metric]})

    def test_files_as_people_save_them_give_the_clean_ones_scores(self):
        clean = self.scores("tgt", "fair")["systems"][0] | {"name": "saved"}
        text = (self.folder / "fair").read_text()
        for data in (
            text.replace("\n", "\r\n").encode("utf-8-sig"),
            text.encode("utf-16"),
            gzip.compress(text.encode()),
        ):
            self.write("saved", data)
            self.assertEqual(self.scores("tgt", "saved")["systems"], [clean])

    def test_mistakes_are_named_and_no_input_is_replaced(self):
        self.write("short", "\n".join(self.lines("fair")[:-1]))
        self.assertRegex(self.evaluate("tgt", "short", status=1).stderr, "tgt has 200 .* short has 199")
        self.assertIn("name the translations", self.evaluate("tgt", status=2).stderr)
        self.write("empty", "")
        self.assertIn("empty has no text", self.evaluate("empty", "empty", status=1).stderr)
        self.evaluate("tgt", "fair", html="fair", status=2)
        self.assertEqual(len(self.lines("fair")), 200)
