"""Files that releases wrote. Never regenerate them: they stand for what users have stored.

Each release also finished its stopped runs, and translated and scored the first three pairs with each stopped model.
"""

import json
import shutil

from support import ROOT, ProgramTest, command, read_safetensors


def fields_like(old, new):
    """Returns the JSON value `new` without the fields that `old` lacks, which later releases have added."""
    if isinstance(old, dict):
        return {key: fields_like(value, new[key]) for key, value in old.items()}
    return [fields_like(*items) for items in zip(old, new, strict=True)] if isinstance(old, list) else new


class StoredFilesTest(ProgramTest):
    release = ""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/fixtures" / self.release, self.folder, dirs_exist_ok=True)

    def resume(self, model, **options):
        # The releases finished these runs in fp32, which rounds most alike on all processors.
        options = {"continue_": True, "max_steps": 0, "threads": 1, "precision": "fp32"} | options
        return self.execute(command("nmt-train", train_from=f"{model}_checkpoint.safetensors", **options))

    def assert_translates_as_it_did(self, model, prefix=""):
        for name in ("src", "tgt"):
            self.write(f"first-{name}", "\n".join(self.lines(prefix + name)[:3]))
        actual = self.translate_to_json(
            model=f"{model}_checkpoint.safetensors", src="first-src", tgt="first-tgt", max_sent_length=6
        )
        for ours, theirs in zip(actual, map(json.loads, self.lines(f"{model}.jsonl")), strict=True):
            self.assertAlmostEqual(ours["gold_score"], theirs["gold_score"], delta=1e-3)
            best, stored = ours["hypotheses"][0], theirs["hypotheses"][0]
            if stored["text"]:
                self.assertEqual(best["text"], stored["text"])
                self.assertAlmostEqual(best["score"], stored["score"], delta=1e-3)
            else:  # The first release wrote a translation of spaces alone, which is now replaced.
                self.assertTrue(best["was_empty"] and best["text"], best)

    def assert_resumes_to_the_same_weights(self, model, steps, **options):
        self.resume(model, **options)
        metadata, tensors = self.checkpoint(model)
        self.assertEqual(metadata["training"]["step"], steps)
        _, expected = read_safetensors(self.folder / f"{model}_finished.safetensors")
        self.assertGreater(len(expected), 10)
        for name, (_, values) in expected.items():
            # Another instruction set rounds differently.
            close = [abs(a - b) < 1e-4 for a, b in zip(tensors[name][1], values, strict=True)]
            self.assertTrue(all(close), f"{model}: {name}")


class FirstRelease(StoredFilesTest):
    """All runs stopped after update 7 of their second epoch's 13.

    The word model trained with SGD from the data file and kept a record, the subword model trained from text with Adam
    and an EMA, and the third has invisible characters in its words.
    """

    release = "ac4251d"
    models = ("words", "subwords", "invisible")

    def setUp(self):
        super().setUp()
        for name in ("src", "tgt"):
            text = (self.folder / name).read_text()
            self.write(f"marked-{name}", text.replace("a", "a\xad", 40).replace(" ", " \u200e", 40))

    def test_the_models_translate_and_score_as_they_did(self):
        for model in self.models:
            self.assert_translates_as_it_did(model, "marked-" if model == "invisible" else "")

    def test_invisible_characters_that_an_old_model_never_saw_change_no_translation(self):
        plain, marked = (
            self.translate_to_json(model="subwords_checkpoint.safetensors", src=name) for name in ("src", "marked-src")
        )
        self.assertEqual([line["hypotheses"] for line in marked], [line["hypotheses"] for line in plain])

    def test_the_runs_resume_in_mid_epoch_and_end_with_the_same_weights(self):
        for model in self.models:
            self.assert_resumes_to_the_same_weights(model, steps=26)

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


class SecondRelease(StoredFilesTest):
    """Both runs stopped after update 20, in their second epoch.

    One is a run of -preset fast that kept a record. The other trained from the data file, whose words have labels.
    """

    release = "6dc6d0a"

    def setUp(self):
        super().setUp()
        for name in ("src", "tgt"):
            self.write(f"first-{name}", "\n".join(self.lines(name)[:3]))
            shutil.copy(self.folder / name, self.folder / f"labelled-{name}")
            self.add_labels(f"labelled-{name}", lambda word: len(word) % 3)

    def test_the_models_translate_and_score_as_they_did(self):
        self.assert_translates_as_it_did("preset")
        self.assert_translates_as_it_did("features", "labelled-")

    def test_a_presets_run_resumes_and_adds_to_its_record(self):
        before = self.read_json("record.json")["epochs"]
        self.assert_resumes_to_the_same_weights("preset", steps=39)
        after = self.read_json("record.json")["epochs"]
        self.assertEqual(fields_like(before[0], after[0]), before[0])
        self.assertEqual([epoch["batches"] for epoch in before + after], [13, 7, 13, 13, 13])

    def test_a_run_with_word_features_resumes_from_its_data_file(self):
        self.assert_resumes_to_the_same_weights("features", steps=36)

    def test_the_data_file_has_the_ids_that_its_text_gets_now(self):
        self.assert_resumes_to_the_same_weights(
            "features", steps=36, train_src="labelled-src", train_tgt="labelled-tgt"
        )

    def test_an_int8_export_translates_with_its_shortlist_as_it_did(self):
        options = {"model": "int8.safetensors", "src": "first-src", "shortlist": True, "max_sent_length": 6}
        expected = [json.loads(line)["hypotheses"][0] for line in self.lines("int8.jsonl")]
        self.assertEqual(self.translate(**options).stdout.splitlines(), [theirs["text"] for theirs in expected])
        # The scores are those of fp32 products, since not every processor has int8 ones.
        for ours, theirs in zip(self.translate_to_json(precision="fp32", **options), expected, strict=True):
            self.assertAlmostEqual(ours["hypotheses"][0]["score"], theirs["score"], delta=1e-3)

    def test_the_record_opens_whole(self):
        stored = self.read_json("record.json")
        exported = json.loads(self.profile_tool("export", "record.json", format="json").stdout)
        self.assertEqual(fields_like(stored, exported), stored)

    def test_the_records_options_equal_the_lists_that_are_stored_now(self):
        self.resume("preset", profiler_output="resumed.json")
        record = self.read_json("resumed.json")
        self.assertEqual([record["options"][name] for name in ("train_src", "gpuid")], [["src"], [0]])
        differences = json.loads(self.profile_tool("compare", "record.json", "resumed.json", format="json").stdout)
        options = {name for name in differences["differences"] if name.startswith("-")}
        self.assertEqual(options, {"-continue", "-max_steps", "-text_rules", "-train_from"})

    def test_a_list_that_differs_shows_as_on_the_command_line(self):
        for name, options in {
            "old": {"gpuid": ["1", "2"]},
            "new": {"gpuid": [1, 2], "train_src": ["a", "b"], "src_vocab_size": [7], "valid_src": []},
        }.items():
            record = self.read_json("record.json")
            self.write(f"{name}.json", json.dumps(record | {"options": record["options"] | options}))
        self.assertEqual(
            json.loads(self.profile_tool("compare", "old.json", "new.json", format="json").stdout)["differences"],
            {"-train_src": ["src", "a b"], "-src_vocab_size": ["50000", "7"], "-valid_src": ["first-src", "none"]},
        )

    def test_the_record_joins_a_sweep_of_records_with_lists(self):
        record = self.read_json("record.json")
        record["options"] |= {"gpuid": [0], "valid_src": ["first-src"], "src_words_min_frequency": [2]}
        self.write("new.json", json.dumps(record))
        page = self.profile_tool("report", "record.json", "new.json").stdout
        (chart,) = json.loads(page.split('type="application/json">')[1].split("</script>")[0])["sweeps"]
        (series,) = chart["series"]
        self.assertEqual((chart["axis"], [x for x, _ in series["points"]]), ("src_words_min_frequency", [0, 2]))

    def test_the_device_file_predicts_as_it_did(self):
        text = self.profile_tool("predict", "record.json", device="device.json").stdout
        self.assertEqual(text.splitlines()[:1], self.lines("prediction.txt"))
