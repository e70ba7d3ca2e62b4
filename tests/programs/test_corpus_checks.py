"""The mistakes in a corpus that are found before training, by nmt-train and nmt-preprocess alike."""

import random
import re

from support import SAMPLE, TEXT, ProgramTest, command


class CorpusChecks(ProgramTest):
    def setUp(self):
        super().setUp()
        self.source, self.target = ((SAMPLE / f"train.{side}").read_text().splitlines()[:3000] for side in ("en", "fr"))
        self.put(src=self.source, tgt=self.target)

    def put(self, **files):
        for name, lines in files.items():
            self.write(name, "\n".join(lines) + "\n")

    def warnings(self, **options):
        options = TEXT | {"valid_src": SAMPLE / "valid.en", "valid_tgt": SAMPLE / "valid.fr"} | options
        logs = (
            self.train(dry_run=True, **options).stdout,
            self.execute(command("nmt-preprocess", **options, save_data="d", overwrite=True)).stdout,
        )
        found = [[text for text in re.findall(r"WARNING\] (.*)", log) if "vocabulary" not in text] for log in logs]
        self.assertEqual(found[0], found[1])
        return "\n".join(found[0])

    def test_clean_corpora_get_no_alarm(self):
        self.assertEqual(self.warnings(), "")
        pairs = sorted(zip(self.source, self.target, strict=True), key=lambda pair: len(pair[0]))
        self.put(src=[pair[0] for pair in pairs], tgt=[pair[1] for pair in pairs])
        self.assertEqual(self.warnings(), "")
        generator = random.Random(1)
        self.put(
            **{
                name: [letter * generator.randint(1, 14) for _ in range(50_000)]
                for name, letter in (("src", "a"), ("tgt", "b"))
            }
        )
        self.assertEqual(self.warnings(valid_src=None, valid_tgt=None), "")

    def test_drift_is_found_with_its_line(self):
        for line, lost in ((10, 1), (1500, 1), (2500, 7)):
            for name, lines, where in (("tgt", self.target, "above"), ("src", self.source, "below")):
                self.put(src=self.source, tgt=self.target)
                self.put(**{name: lines[: line - 1] + lines[line - 1 + lost :] + ["the end"] * lost})
                found = re.search(
                    rf"src and tgt: the sides drift apart near line (\d+).* {lost} lines? {where}", self.warnings()
                )
                self.assertAlmostEqual(int(found[1]), line, delta=15)

    def test_lines_in_another_order_are_found(self):
        self.put(tgt=random.Random(1).sample(self.target, len(self.target)))
        self.assertIn("seem not to belong together", self.warnings())

    def test_a_part_that_is_far_out_of_step_is_found_with_its_line(self):
        self.put(tgt=self.target[:1400] + self.target[1450:] + self.target[:50])
        self.assertIn("src and tgt: from about line 1401,", self.warnings())

    def test_copies_are_found(self):
        self.assertIn("src and src: the two sides are copies in 3,000 of 3,000", self.warnings(train_tgt="src"))

    def test_swapped_sides_are_found_unless_tags_name_the_direction(self):
        self.put(en=self.source[:500], fr=self.target[:500])
        both = {"train_src": ["src", "fr"], "train_tgt": ["tgt", "en"]}
        self.assertRegex(self.warnings(**both), "^fr and en: the sides seem swapped.* src and tgt")
        self.assertRegex(
            self.warnings(valid_src=SAMPLE / "valid.fr", valid_tgt=SAMPLE / "valid.en"), "valid.en: .*swapped"
        )
        for tag in ("<2en>", ">>eng<<", "__en__"):
            self.put(fr=[f"{tag} {line}" for line in self.target[:500]])
            self.assertEqual(self.warnings(**both), "")

    def test_validation_pairs_that_are_trained_on_are_counted(self):
        self.put(en=[*self.source[:50], "new"], fr=[*self.target[:50], "neuf"])
        self.assertIn(
            "50 of the 51 validation pairs are in the training set", self.warnings(valid_src="en", valid_tgt="fr")
        )

    def test_too_few_pairs_for_a_new_model(self):
        self.put(src=self.source[:100], tgt=self.target[:100])
        self.assertIn("100 pairs are too few", self.train().stdout)
        self.assertNotIn("too few", self.train(train_from="m_checkpoint.safetensors", save_model="on").stdout)
