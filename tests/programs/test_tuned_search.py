"""The search that a run tunes and stores, minimum Bayes risk, and the confidence of a translation."""

import csv
import json
import math
import re
import shutil
import tempfile
from pathlib import Path

from support import SAMPLE, ProgramTest, command, read_safetensors, write_safetensors

CORPUS = {"train_src": "src", "train_tgt": "tgt", "valid_src": "valid.en", "valid_tgt": "valid.fr"}
WEAK = CORPUS | {"rnn_size": 48, "end_epoch": 40, "threads": 1, "save_model": "m"}


class TunedModel(ProgramTest):
    """Starts with a weak model of the default preset as `m`, which is trained once."""

    log = ""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.kept = Path(folder.name) / "model"

    def setUp(self):
        super().setUp()
        for language in ("en", "fr"):
            self.write(f"valid.{language}", "".join((SAMPLE / f"valid.{language}").read_text().splitlines(True)[:60]))
        self.sources = "\n".join(self.lines("valid.en"))
        if not self.kept.exists():
            type(self).log = self.execute(command("nmt-train", **WEAK)).stdout
            shutil.copy(self.folder / "m_best.safetensors", self.kept)
        shutil.copy(self.kept, self.folder / "m")

    def with_search(self, name, search):
        metadata, tensors = read_safetensors(self.kept)
        del metadata["checksum"], metadata["search"]
        write_safetensors(self.folder / name, metadata | ({"search": {"": search}} if search else {}), tensors)
        return name

    def texts(self, model="m", stdin=None, **options):
        return self.translate(self.sources if stdin is None else stdin, model=model, **options).stdout.splitlines()

    def test_the_stored_search_is_the_best_that_was_tried_and_is_what_a_user_gets(self):
        tried = re.findall(r"Search (-.*): chrF (\S+), BLEU (\S+)", self.log)
        self.assertGreater(len(tried), 1)
        (chosen,) = re.findall(r"Search is now (.*)", self.log)
        scores = {flags: float(chrf) + float(bleu) for flags, chrf, bleu in tried}
        self.assertGreater(scores[chosen], max(scores.values()) - 0.22)
        precision = read_safetensors(self.kept)[0]["options"]["precision"]
        self.translate(model="m", src="valid.en", tgt="valid.fr", save_metrics="scores", precision=precision)
        found = self.read_json("scores")
        self.assertAlmostEqual(found["chrf"] + found["bleu"], scores[chosen], delta=0.02)
        self.assertIn(f"Search: {chosen}\n", self.execute(command("nmt-export", model="m", describe=True)).stdout)

    def test_a_stored_setting_acts_as_its_flag_and_gives_way_to_that(self):
        plain = self.with_search("plain", None)
        beam = {"length_ratio": 2, "block_ngram_repeat": 2}
        mbr = beam | {"mbr": 8}
        tuned = self.with_search("tuned", mbr)
        self.assertEqual(self.texts(tuned), self.texts(plain, **mbr))
        for flags, meaning in (
            ({"mbr": 0}, beam),
            ({"beam_size": 5}, beam),
            ({"mbr": 0, "length_ratio": 0, "block_ngram_repeat": 0}, {}),
            ({"length_norm": 1}, {"length_norm": 1, "block_ngram_repeat": 2}),
            ({"sampling_topk": 5}, {"sampling_topk": 5}),
        ):
            self.assertEqual(self.texts(tuned, **flags), self.texts(plain, **meaning), flags)
        self.assertEqual(len(self.texts(tuned, "the cat", n_best=8, seed=3)), 8)
        self.assertIn("-n_best 8 is more than -beam_size 5", self.translate(status=2, model=plain, n_best=8).stderr)
        self.texts(tuned, save_config="saved.yaml")
        self.assertEqual(self.texts(None, config="saved.yaml"), self.texts(tuned))
        self.execute(command("nmt-export", model=tuned, output="small"))
        self.assertEqual(self.texts("small"), self.texts(tuned))
        self.assertIn(
            "its option mbr is '-1'", self.translate(status=1, model=self.with_search("bad", {"mbr": -1})).stderr
        )

    def test_the_length_ratio_lengthens_and_leaves_the_score_a_log_probability(self):
        short, long = (self.texts(length_ratio=ratio, max_length_ratio=0) for ratio in (0, 3))
        self.assertGreater(len("".join(long)), 1.1 * len("".join(short)))
        self.train(save_model="words")
        (found,) = self.translate_to_json(
            "the cat", model="words", length_ratio=9, max_sent_length=6, output_attention=True
        )
        (best,) = found["hypotheses"]
        self.write("reference", best["text"])
        score = float(self.translate("the cat", model="words", tgt="reference", score_only=True).stdout.split()[0])
        self.assertAlmostEqual(best["score"], score, 3)
        self.assertAlmostEqual(best["confidence"], math.exp(score / (len(best["tokens"]) + 1)), 3)

    def test_mbr_gives_a_sentence_one_answer_wherever_it_stands(self):
        first = self.texts(mbr=16)
        backwards = "\n".join(self.lines("valid.en")[::-1])
        self.assertEqual(self.texts(stdin=backwards, mbr=16, batch_size=7, threads=1), first[::-1])
        self.assertNotEqual(first, self.texts(mbr=0))
        (line,) = self.translate_to_json(self.lines("valid.en")[0], model="m", mbr=16, n_best=3)
        texts = [hypothesis["text"] for hypothesis in line["hypotheses"]]
        self.assertEqual((texts[0], len(set(texts))), (first[0], 3))

    def test_mbr_beats_a_sample_and_keeps_spans_and_terms(self):
        def chrf(**flags):
            self.translate(model="m", src="valid.en", tgt="valid.fr", save_metrics="scores", **flags)
            return self.read_json("scores")["chrf"]

        self.assertGreater(chrf(mbr=32), chrf(mbr=1) + 2)
        lines = [f"<b>the cat</b> sees {4700 + i} dogs at www.example.org/{i} ." for i in range(20)]
        requests = "\n".join(json.dumps({"text": line, "terms": {"dogs": "Xolos"}}) for line in lines)
        for i, line in enumerate(self.translate_to_json(requests, model="m", input_format="jsonl", mbr=8)):
            for part in ("<b>", "</b>", str(4700 + i), f"www.example.org/{i}", "Xolos"):
                self.assertEqual(line["hypotheses"][0]["text"].count(part), 1, line)

    def test_a_line_has_the_confidence_of_its_least_sure_sentence(self):
        sentences = ["The cat sees a dog.", "Dog a of quickly the."]
        lines = self.translate_to_json("\n".join([*sentences, " ".join(sentences), "\n"]), model="m")
        first, second, both, empty = (line["hypotheses"][0]["confidence"] for line in lines)
        self.assertNotEqual(first, second)
        self.assertEqual((both, empty), (min(first, second), 1))
        (copied,) = self.translate_to_json("Жук.", model="m")
        self.assertEqual(copied["hypotheses"][0], {"text": "Жук.", "score": 0, "confidence": 0})

    def test_the_review_lists_the_least_confident_lines_as_text(self):
        lines = [*self.lines("valid.en")[:19], '=cat("a", dog)', ""]
        answers = self.translate_to_json("\n".join(lines), model="m")[:20]
        ranked = sorted(range(20), key=lambda i: answers[i]["hypotheses"][0]["confidence"])

        def reviewed(**options):
            self.translate("\n".join(lines), model="m", review="review.csv", log_level="ERROR", **options)
            with (self.folder / "review.csv").open(encoding="utf-8-sig", newline="") as file:
                return list(csv.DictReader(file))

        wanted = [i + 1 for place, i in enumerate(ranked) if place < 2 or "notices" in answers[i]]
        self.assertEqual([int(row["line"]) for row in reviewed()], wanted)
        rows = {int(row["line"]): row for row in reviewed(review_share=1)}
        self.assertEqual((len(rows), rows[20]["source"]), (20, "'" + lines[19]))
        self.assertEqual(rows[1]["translation"], answers[0]["hypotheses"][0]["text"])

    def test_a_run_that_was_cut_off_before_its_tuning_resumes_with_that(self):
        self.execute(command("nmt-train", **WEAK | {"save_model": "cut", "tune_search": "none"}))
        self.assertNotIn("search", read_safetensors(self.folder / "cut_best.safetensors")[0])
        resume = command("nmt-train", save_model="cut", resume=True, tune_search="length", threads=1)
        self.assertNotIn("Nothing to train", self.execute(resume).stdout)
        metadata, tensors = read_safetensors(self.folder / "cut_best.safetensors")
        self.assertEqual(
            (metadata["search"], tensors), (read_safetensors(self.kept)[0]["search"], read_safetensors(self.kept)[1])
        )
        self.assertIn("Nothing to train", self.execute(command("nmt-train", save_model="cut", resume=True)).stdout)
