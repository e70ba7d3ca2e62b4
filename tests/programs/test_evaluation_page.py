"""The page of nmt-evaluate, as a browser lays it out."""

import json
import re

from pages import DESKTOP, PHONE, inspect
from test_evaluate import EvaluateTest


class Page(EvaluateTest):
    def page(self, *files, **options):
        self.evaluate(*files, html="out.html", **options)
        page = (self.folder / "out.html").read_text()
        return page, json.loads(re.search('application/json">(.*?)</script>', page)[1])

    def test_it_shows_the_breakdowns_the_worst_lines_and_a_models_attention(self):
        self.train(optim="adam", learning_rate=0.03, end_epoch=4)
        page, data = self.page("tgt", "fair", model="m", src="src")
        for width in (DESKTOP, PHONE):
            found = inspect(self, page, width)
            self.assertEqual(found["charts"], ["chrF by length", "F1 of words by frequency"])
            self.assertIn("is worse than fair", found["headlines"][0])
            self.assertEqual(found["text"].count("Attention"), 20)
        worst = data["systems"][1]["worst"][0]
        self.assertEqual(" ".join(worst["attention"]["target"]), worst["translations"][1])
        self.assertEqual(sum(bucket["count"] for bucket in data["byLength"]), 200)

    def test_words_count_by_their_frequency_in_training_and_text_stays_text(self):
        markup = "</script><img src=x onerror=alert(1)>"
        self.write("reference", "one two three four five.\nsix seven eight nine one.\n")
        self.write("out", f"one two three four five.\n{markup}\n")
        self.write("train", "two two two\n")
        page, data = self.page("reference", "out", train_tgt="train")
        self.assertEqual([(one["label"], one["count"]) for one in data["byFrequency"]], [("0", 11), ("2\u20134", 1)])
        self.assertEqual(data["byFrequency"][1]["scores"], [100])
        self.assertEqual([line["number"] for line in data["systems"][0]["worst"]], [2])
        found = inspect(self, page)
        self.assertEqual(found["images"], 0)
        self.assertIn(markup, found["text"])
