"""One model for several languages, whose tags no user writes."""

import re
import shutil
import tempfile
from pathlib import Path

from support import SAMPLE, ProgramTest, command

SMALL = {"rnn_size": 32, "threads": 1, "save_model": "m"}
FILES = {"train_src": ["large.en", "small.en"], "train_tgt": ["large.fr", "small.ru"]}
LANGUAGES = {"src_lang": "en", "tgt_lang": ["fr", "ru"]}
VALID = {"valid_src": ["valid.en", "valid.en"], "valid_tgt": ["valid.fr", "valid.ru"]}
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхижклмнопщрстувшчыз")


def write_corpora(test):
    """The second language is the sample's French in Cyrillic letters."""
    english, french = ((SAMPLE / f"train.{language}").read_text().splitlines(True) for language in ("en", "fr"))
    for name, part in (("large", slice(900)), ("small", slice(900, 1125)), ("valid", slice(2000, 2040))):
        test.write(f"{name}.en", "".join(english[part]))
        test.write(f"{name}.fr", "".join(french[part]))
        test.write(f"{name}.ru", "".join(french[part]).translate(CYRILLIC))


def scripts_of(lines):
    return {"ru" if re.search("[\u0430-я]", line) else "fr" for line in lines}


class SeveralLanguages(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.kept = Path(folder.name) / "model"

    def setUp(self):
        super().setUp()
        write_corpora(self)
        if not self.kept.exists():
            type(self).log = self.run_with(end_epoch=8, **VALID)
            shutil.copy(self.folder / "m_best.safetensors", self.kept)
        shutil.copy(self.kept, self.folder / "both")

    def run_with(self, status=0, **options):
        result = self.execute(command("nmt-train", **SMALL | FILES | LANGUAGES | {"overwrite": True} | options), status)
        return result.stdout + result.stderr

    def texts(self, model="both", **options):
        return self.translate(model=model, src="valid.en", **options).stdout.splitlines()

    def test_the_user_names_the_language_and_sees_no_tag(self):
        for tag, script in (("fr", "fr"), ("ru", "ru"), ("fr-CA", "fr")):
            self.assertEqual(scripts_of(self.texts(tgt_lang=tag)), {script})
        (line,) = self.translate_to_json("the cat sleeps .", model="both", tgt_lang="ru", output_attention=True)
        self.assertNotIn("｟", "".join(line["source_tokens"]))
        for row in line["hypotheses"][0]["attention"]:
            self.assertEqual((len(row), round(sum(row), 3)), (len(line["source_tokens"]), 1))
        self.assertIn("Name one with -tgt_lang: fr, ru", self.translate(status=2, model="both").stderr)
        self.assertIn("translates only into fr, ru", self.translate(status=2, model="both", tgt_lang="de").stderr)

    def test_a_reference_is_scored_under_its_language(self):
        def score(language):
            lines = self.texts(tgt="valid.ru", tgt_lang=language, score_only=True)
            return sum(float(line.split()[0]) for line in lines)

        self.assertGreater(score("ru"), score("fr") + 40)

    def test_the_small_part_comes_more_often_and_each_is_validated_and_tuned_apart(self):
        shares = dict(re.findall(r"(\d+)% of an epoch is of \S+, en to (\w+)", self.log))
        self.assertAlmostEqual(int(next(share for share, tag in shares.items() if tag == "ru")), 33, delta=3)
        for language in ("fr", "ru"):
            self.assertEqual(self.log.count(f"Validation on en_{language}: perplexity"), 8)
            self.assertIn(f"Search for {language} is now", self.log)
        self.assertNotIn("WARNING", self.log)
        held_out = self.run_with(end_epoch=1, train_src=["small.en"] * 2, train_tgt=["small.fr", "small.ru"])
        self.assertRegex(held_out, "(?s)Validation on en_fr.*Validation on en_ru")

    def test_both_directions_are_no_swapped_sides(self):
        files = {"train_src": ["large.en", "large.fr"], "train_tgt": ["large.fr", "large.en"]}
        self.assertNotIn("WARNING", self.run_with(dry_run=True, src_lang=["en", "fr"], tgt_lang=["fr", "en"], **files))

    def test_languages_that_do_not_fit_the_files_are_noticed(self):
        self.assertIn("one for each of the 2", self.run_with(2, tgt_lang=["fr", "ru", "de"]))
        self.assertIn("as both fr and FR", self.run_with(2, tgt_lang=["fr", "FR"]))
        one = {"valid_src": "valid.en", "valid_tgt": "valid.ru"}
        self.assertIn("with -valid_tgt_lang", self.run_with(2, **one))
        self.assertIn("Validation on en_ru", self.run_with(end_epoch=1, valid_tgt_lang="ru", **one))
        swapped = self.run_with(dry_run=True, **VALID | {"valid_tgt": ["valid.ru", "valid.fr"]})
        self.assertIn("count as en to fr, but look like en to ru", swapped)
        refusal = self.execute(command("nmt-preprocess", save_data="d", **FILES | LANGUAGES), 2).stderr
        self.assertIn("a data file has one pair of languages", refusal)

    def test_fine_tuning_for_one_language_makes_that_the_default(self):
        self.run_with(train_from="both", train_src="small.en", train_tgt="small.ru", tgt_lang="ru", end_epoch=1)
        self.assertEqual(scripts_of(self.texts("m")), {"ru"})

    def test_a_run_with_monolingual_text_resumes_exactly(self):
        options = {"end_epoch": 2, "mono_tgt": "large.ru"}
        self.assertIn("needs -mono_lang", self.run_with(2, **options))
        self.run_with(mono_lang="ru", **options)
        self.assertEqual(scripts_of(self.lines("m_synthetic1.src")), {"fr"})
        self.run_with(mono_lang="ru", save_model="cut", max_steps=7, **options)
        self.execute(command("nmt-train", save_model="cut", resume=True, threads=1))
        self.assertEqual(self.checkpoint("cut")[1], self.checkpoint()[1])
