"""Files that release ac4251d wrote. Never regenerate them: they stand for what users have stored.

All runs stopped after update 7 of their second epoch's 13. The word model trained with SGD from the data file and kept
a record, the subword model trained from text with Adam and an EMA, and the third has invisible characters in its words.
The release also finished each run, and scored the first three pairs with each stopped model.
"""

import json
import shutil

from support import ROOT, ProgramTest, command, read_safetensors

STORED = ROOT / "tests/fixtures/ac4251d"
MODELS = ("words", "subwords", "invisible")


def fields_like(old, new):
    """Returns the JSON value `new` without the fields that `old` lacks, which later releases have added."""
    if isinstance(old, dict):
        return {key: fields_like(value, new[key]) for key, value in old.items()}
    return [fields_like(*items) for items in zip(old, new, strict=True)] if isinstance(old, list) else new


class StoredFiles(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)
        for name in ("src", "tgt"):
            text = (self.folder / name).read_text()
            self.write(f"marked-{name}", text.replace("a", "a\xad", 40).replace(" ", " \u200e", 40))

    def resume(self, model):
        # The release finished these runs in fp32, and a stored `auto` means bf16 on some processors.
        options = {"continue_": True, "max_steps": 0, "threads": 1, "precision": "fp32"}
        return self.execute(command("nmt-train", train_from=f"{model}_checkpoint.safetensors", **options))

    def test_the_models_translate_and_score_as_they_did(self):
        for model in MODELS:
            for name in ("src", "tgt"):
                lines = self.lines(f"marked-{name}" if model == "invisible" else name)
                self.write(f"first-{name}", "\n".join(lines[:3]))
            actual = self.translate_to_json(
                model=f"{model}_checkpoint.safetensors", src="first-src", tgt="first-tgt", max_sent_length=6
            )
            expected = [json.loads(line) for line in (STORED / f"{model}.jsonl").read_text().splitlines()]
            for ours, theirs in zip(actual, expected, strict=True):
                self.assertEqual(ours["hypotheses"][0]["text"], theirs["hypotheses"][0]["text"])
                self.assertAlmostEqual(ours["hypotheses"][0]["score"], theirs["hypotheses"][0]["score"], delta=1e-3)
                self.assertAlmostEqual(ours["gold_score"], theirs["gold_score"], delta=1e-3)

    def test_the_runs_resume_in_mid_epoch_and_end_with_the_same_weights(self):
        for model in MODELS:
            self.resume(model)
            metadata, tensors = self.checkpoint(model)
            self.assertEqual(metadata["training"]["step"], 26)
            _, expected = read_safetensors(STORED / f"{model}_finished.safetensors")
            self.assertGreater(len(expected), 10)
            for name, (_, values) in expected.items():
                # Another instruction set rounds differently.
                close = [abs(a - b) < 1e-4 for a, b in zip(tensors[name][1], values, strict=True)]
                self.assertTrue(all(close), f"{model}: {name}")

    def test_a_row_of_invisible_characters_is_still_a_pair_to_an_old_model(self):
        self.write("pairs", "a dog\tun chien\n\u200b\t\u200b\n")
        arguments = command("nmt-train", train_from="words_checkpoint.safetensors", train_tsv="pairs", dry_run=True)
        self.assertIn("read 2, kept 2", self.execute(arguments).stdout)

    def test_the_record_opens_and_goes_on_with_its_run(self):
        self.assertIn("The largest cost is", self.profile_tool("show", "record.json").stdout)
        before = self.read_json("record.json")["epochs"]
        self.resume("words")
        after = self.read_json("record.json")["epochs"]
        self.assertEqual(fields_like(before[0], after[0]), before[0])
        self.assertEqual([epoch["batches"] for epoch in before + after], [13, 7, 13, 13])
