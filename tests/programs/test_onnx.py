"""nmt-export -format onnx, with its script in real ONNX Runtime."""

import json
import runpy
import sys

import numpy as np
import onnxruntime
from support import SAMPLE, ProgramTest, command, read_safetensors
from test_variants import FIXTURES, write_initial_model

SENTENCES = (SAMPLE / "valid.en").read_text().splitlines()[:30]


def score(folder, source, target):
    encoder, decoder = (onnxruntime.InferenceSession(folder / name) for name in ("encoder.onnx", "decoder.onnx"))
    memory, state = encoder.run(None, {"source": np.array(source)})
    total = 0
    for word, following in zip([2, *target], [*target, 3], strict=True):
        log_probs, state = decoder.run(None, {"words": np.array([word]), "state": state, "memory": memory})
        total += float(log_probs[0, following])
    return total


class Onnx(ProgramTest):
    def export(self, status=0, **options):
        options = {"model": "m", "format": "onnx", "output": "out", "overwrite": True} | options
        return self.execute(command("nmt-export", **options), status)

    def script(self, text, *flags, status=0):
        """-I keeps the package nmt from the script, wherever that is."""
        return self.execute([sys.executable, "-I", "out/translate.py", *flags], status, text)

    def train_preset(self, **options):
        run = {"train_src": "src", "train_tgt": "tgt", "rnn_size": 64, "end_epoch": 25, "threads": 1, "save_model": "m"}
        self.execute(command("nmt-train", **run | options))

    def test_each_architecture_scores_as_nmt_does_or_is_refused_by_name(self):
        for fixture in FIXTURES:
            with self.subTest(fixture.stem):
                metadata = read_safetensors(fixture)[0]
                write_initial_model(self, fixture)
                if "features" in metadata:
                    self.assertIn(
                        "before cannot be exported to ONNX, since it has word features",
                        self.export(1, model="before", output="none").stderr,
                    )
                    self.assertFalse((self.folder / "none").exists())
                    continue
                self.export(model="before")
                ours = self.translate(model="before", src="src", tgt="tgt", score_only=True).stdout.splitlines()
                for pair, line in zip(metadata["pairs"], ours, strict=True):
                    self.assertAlmostEqual(score(self.folder / "out", *pair), float(line.split()[0]), delta=1e-4)

    def test_the_script_gives_nmts_translations_with_the_stored_search_of_an_ensemble(self):
        self.train_preset(ensemble=2)
        self.export()
        description = self.read_json("out/model.json")
        self.assertEqual(
            description["searches"][""]["length_ratio"],
            read_safetensors(self.folder / "m_best.safetensors")[0]["search"][""]["length_ratio"],
        )
        text = "\n".join([*SENTENCES, "", "the cat"])
        plain = {"model": "m", "protect": "false", "split_sentences": "false"}
        for search in ({}, {"beam_size": 3, "length_ratio": 1.5, "block_ngram_repeat": 2}):
            description["searches"][""] |= search
            self.write("out/model.json", json.dumps(description))
            answers = self.translate_to_json(text, **plain, **search)
            ours = self.script("\ufeff" + text.replace("\n", "\r\n")).stdout.splitlines()
            # nmt removes a loop afterwards, which the script does not.
            pairs = [
                (line, answer["hypotheses"][0]["text"])
                for line, answer in zip(ours, answers, strict=True)
                if all(notice["kind"] != "loop" for notice in answer.get("notices", []))
            ]
            self.assertGreater(len(pairs), 20)
            self.assertEqual(*zip(*pairs, strict=True))
        self.assertIn("line 2: it has over 1000 tokens", self.script("a\n" + "cat " * 1001, status=1).stderr)

    def test_a_model_of_several_languages_needs_one_named(self):
        self.write("other", "\n".join(line.replace("e", "ij") for line in self.lines("tgt")))
        self.train_preset(train_src=["src", "src"], train_tgt=["tgt", "other"], tgt_lang=["fr", "nl"], end_epoch=12)
        self.export()
        self.assertIn("target languages: fr, nl", self.script("", status=2).stderr)
        for language, is_dutch in (("fr", False), ("nl", True)):
            self.assertEqual("ij" in self.script("\n".join(SENTENCES), "-tgt_lang", language).stdout, is_dutch)

    def test_whole_words_and_word_lists_are_read_and_written_as_nmt_does(self):
        words = sorted({word for line in self.lines("tgt") for word in line.split()})
        self.write("list", "".join(f"{word} V;PST\t{word}é\n" for word in words))
        self.train(optim="adam", learning_rate=0.03, end_epoch=3)
        self.execute(command("nmt-train", train_tsv="list", save_model="letters", end_epoch=2, threads=1))
        for model, text in (("m", "\n".join(SENTENCES[:5])), ("letters", "école V;PST\nCHAT V;PST\n")):
            self.export(model=model)
            self.assertEqual(self.script(text).stdout, self.translate(text, model=model).stdout)

    def test_a_piece_that_the_vocabulary_lacks_is_spelled_with_the_fewest_others(self):
        self.train(max_steps=1)
        self.export()
        side = runpy.run_path(str(self.folder / "out/translate.py"))["Side"]
        words = side({"tokens": "words", "vocabulary": [*"0123", "a", "b", "ab", "abb", "c"]}, None)
        self.assertEqual([words.spell(piece) for piece in ("abbc", "aab", "x")], [[7, 8], [4, 6], [1]])

    def test_no_file_is_replaced_unasked_and_what_does_not_apply_is_refused(self):
        self.train(max_steps=1)
        self.export(output=None, overwrite=None)
        self.assertTrue((self.folder / "m_checkpoint_onnx/decoder.onnx").exists())
        self.assertIn("would overwrite m_checkpoint_onnx/", self.export(2, output=None, overwrite=None).stderr)
        self.assertIn("must be a folder", self.export(2, output="src").stderr)
        self.assertIn("neither -precision", self.export(2, precision="int8").stderr)
        self.assertIn("-format onnx writes a folder", self.export(2, format=None, output="m.onnx").stderr)
