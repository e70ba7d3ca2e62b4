"""Runs the commands of each guide as they stand in the manual."""

import os
import re
import unittest

from support import BIN, HAS_GUMBO, ROOT, SAMPLE, ProgramTest, command


class Guides(ProgramTest):
    def setUp(self):
        super().setUp()
        for language, sample in (("en", "en"), ("de", "fr")):
            lines = (SAMPLE / f"train.{sample}").read_text().splitlines(keepends=True)
            for index, name in enumerate(("train", "valid", "test", "client", "client-valid", "crawl", "mono")):
                part = lines[100 * index :][: 100 if name in ("train", "crawl") else 20]
                self.write(f"{name}.{language}", "".join(part).replace("the", "thé" if "client" in name else "the"))
        files = {"train_src": "train.en", "train_tgt": "train.de", "valid_src": "valid.en", "valid_tgt": "valid.de"}
        self.execute(command("nmt-train", preset="fast", rnn_size=32, end_epoch=3, save_model="en-de", **files))

    def follow(self, guide):
        blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/guides" / guide).read_text(), re.DOTALL | re.MULTILINE)
        environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
        return self.execute(["bash", "-euo", "pipefail", "-c", "".join(blocks)], env=environment).stdout

    def test_fine_tuning(self):
        log = self.follow("fine-tuning.md")
        self.assertRegex(log, r"Validation on general before training(.|\n)*Validation on client: ")
        self.assertIn("bleu", self.read_json("general.json"))

    @unittest.skipUnless(HAS_GUMBO, "the build has no Gumbo")
    def test_terminology_and_markup(self):
        (self.folder / "en-de_best.safetensors").rename(self.folder / "en-fr_best.safetensors")
        output = self.follow("documents.md")
        for text in ('<a href="/help">', "{0}", "<code>make all</code>", "bouilloire", "chaton", '"id":1'):
            self.assertIn(text, output)

    def test_filtering(self):
        self.follow("filtering.md")
        pairs = set(zip(self.lines("crawl.en"), self.lines("crawl.de"), strict=True))
        kept = [tuple(line.split("\t")) for line in self.lines("clean.tsv")]
        self.assertEqual(len(kept), 80)
        self.assertLess(set(kept), pairs)

    def test_small_languages(self):
        for name, part in (("other", "crawl"), ("other-valid", "client-valid")):
            self.write(f"{name}.en", "\n".join(self.lines(f"{part}.en")))
            self.write(f"{name}.nl", "\n".join(self.lines(f"{part}.de")).replace("e", "ij"))
        self.assertRegex(self.follow("small-languages.md"), r"more_best.safetensors .*\n +against the first")
        self.assertEqual(len(self.lines("test.nl")), 20)
        self.assertGreater(len(self.lines("review.csv")), 10)

    def test_shipping(self):
        self.follow("shipping.md")
        self.assertEqual(self.read_json("small.json")["lines"], 20)
