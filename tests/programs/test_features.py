"""Word features from the text to the translation. test_variants.py holds their maths to PyTorch."""

import json
import random

from support import ROOT, ProgramTest, command, labelled

LEARNS = {
    "optim": "adam",
    "learning_rate": 0.02,
    "end_epoch": 20,
    "decay": "epoch_only",
    "start_decay_at": 15,
    "layers": 1,
    "rnn_size": 48,
    "dropout": 0,
    "encoder_type": "dbrnn",
}
NO_TEXT = {"train_src": None, "train_tgt": None}


class Labelled(ProgramTest):
    def setUp(self):
        super().setUp()
        self.add_labels("src", lambda word: "long" if len(word) > 4 else "", str.isalpha)
        self.add_labels("tgt", len)

    def test_each_feature_has_a_vocabulary_and_vectors_of_its_own_size(self):
        words = {token.split("￨")[0] for line in self.lines("src") for token in line.split()}
        log = self.train(src_word_vec_size="500,7", tgt_vocab_size=[0, 5], profiler_output="record.json").stdout
        metadata, tensors = self.checkpoint()
        self.assertCountEqual(metadata["src_vocab"][4:], words)
        self.assertCountEqual(metadata["src_feature_2_vocab"][4:], ["True", "False"])
        self.assertRegex(log, "of the target feature 1 tokens are not in the vocabulary")
        shapes = {name: shape for name, (shape, _) in tensors.items() if "feature" in name}
        self.assertEqual(
            shapes,
            {
                "encoder.feature_embeddings.0.weight": [6, 7],
                "encoder.feature_embeddings.1.weight": [6, 3],
                "decoder.feature_embeddings.0.weight": [9, 4],
                "generator.features.0.weight": [9, 16],
                "generator.features.0.bias": [9],
            },
        )
        self.assertEqual(tensors["encoder.rnn.weight_ih_l0"][0], [64, 8 + 7 + 3])
        self.assertEqual(self.read_json("record.json")["model"]["source_features"], 2)
        self.assertIn("takes one for the words", self.train(2, tgt_word_vec_size=[5, 5, 5]).stderr)
        self.assertIn("needs features of one size", self.train(2, feat_merge="sum", src_word_vec_size=[5, 5]).stderr)

    def test_text_a_data_file_and_saved_vocabularies_give_one_model_and_resume(self):
        text = {"subword_vocab_size": 150, "src_seq_length": 99, "tgt_seq_length": 99, "time_shift_feature": False}
        self.train(save_model="whole", **text)
        whole = self.checkpoint("whole")
        self.assertFalse(any("￨" in piece for piece in whole[0]["src_vocab"]))
        self.execute(command("nmt-preprocess", train_src="src", train_tgt="tgt", save_data="p", **text))
        self.train(data="p-train.nmt", max_steps=3, **NO_TEXT)
        self.execute(
            command(
                "nmt-train", train_from="m_checkpoint.safetensors", continue_=True, train_src="src", train_tgt="tgt"
            )
        )
        self.assertEqual(self.checkpoint()[1], whole[1])
        self.train(features_vocabs_prefix="p", **text)
        self.assertEqual(self.checkpoint()[1], whole[1])
        (self.folder / "p.source_feature_2.dict").unlink()
        self.assertIn("src, line 1: ", self.train(1, features_vocabs_prefix="p").stderr)
        self.assertIn("neither q.source_feature_1.dict", self.train(1, features_vocabs_prefix="q").stderr)

    def test_new_words_leave_the_features_as_they_are(self):
        self.train(save_model="old")
        self.write("src", "novel￨long￨Maybe\n")
        self.write("tgt", "roman￨5\n")
        for update in ("merge", "replace"):
            result = self.train(train_from="old_checkpoint.safetensors", update_vocab=update, src_vocab_size=[0, 0, 1])
            self.assertIn("leaves the features' vocabularies as they are", result.stdout + result.stderr)
            new, old = self.checkpoint()[0], self.checkpoint("old")[0]
            self.assertIn("novel", new["src_vocab"])
            self.assertEqual(new["src_feature_2_vocab"], old["src_feature_2_vocab"])

    def test_a_wrong_number_of_labels_names_the_file_and_the_line(self):
        self.train()
        self.write("a", "x￨1￨2\n\ny￨1￨2 ￨1 z￨1\n")
        self.write("b", "x￨1\nx￨1\nx\n")
        self.write("c", "x\nx\nx\n")
        self.write("d", "x￨1\n" * 3)
        self.write("t", "en\tfr\nx￨1￨2\ty￨1\nx￨1￨2\ty\n")
        table = {"train_tsv": "t", "tsv_columns": ["en", "fr"]}
        for message, files in (
            (
                "a, line 3: 'z￨1' has 1 label, but every word of this side must have 2",
                {"valid_src": "a", "valid_tgt": "d"},
            ),
            ("b, line 3: 'x' has no label", {"train_src": "c", "train_tgt": "b"}),
            ("b, line 1: 'x￨1' has 1 label", {"train_src": ["c", "b"], "train_tgt": ["c", "c"]}),
            ("t, line 3: 'y' has no label", {"train_src": None, "train_tgt": None} | table),
        ):
            self.assertIn(message, self.train(1, save_model="bad", **files).stderr)
        result = self.translate(status=1, src="a")
        self.assertIn("a, line 3: 'z￨1'", result.stderr)
        self.assertEqual(result.stdout.count("\n"), 3, "only that line fails")
        self.assertIn("c, line 1: 'x' has no label", self.translate(status=1, src="a", tgt="c").stderr)
        requests = "".join(json.dumps({"text": text}) + "\n" for text in ("x", "x￨1￨2"))
        bad, good = self.translate_to_json(requests, input_format="jsonl", status=1)
        self.assertIn("has no label", bad["error"])
        self.assertIn("hypotheses", good)
        self.assertIn("takes labelled tokens", self.translate(status=2, src="a", protect=True).stderr)


class Plain(ProgramTest):
    def test_labels_are_plain_text_to_a_model_without_features_but_not_in_its_corpus(self):
        self.train()
        self.assertIn("such as 'cat￨N'", self.translate("cat￨N").stderr)
        self.translate("Home ￨ About")
        self.translate("Home￨About", split_sentences=True)
        self.translate("cat￨N", model=ROOT / "tests/fixtures/ac4251d/words_checkpoint.safetensors")
        self.write("src", "\n".join([*self.lines("src")[:-3], *["Home￨About"] * 3]))
        self.assertRegex(self.train(1).stderr, "src, line 198: .* add -text_rules 2")
        self.train(text_rules=2)
        self.assertIn("Home￨About", self.checkpoint()[0]["src_vocab"])

        start = {"train_from": "m_checkpoint.safetensors", "save_model": "next"}
        for options in ({"text_rules": 2}, {"text_rules": 0}, {"update_vocab": "merge"}):
            self.train(**start | options)
            self.assertEqual(self.checkpoint("next")[0]["text_rules"], 2)
        self.assertIn("-text_rules 3 (it has 2)", self.train(2, text_rules=3, **start).stderr)


class Search(ProgramTest):
    """A target word is its source word, whose label it keeps. Its second label is its own length."""

    def setUp(self):
        super().setUp()
        draw = random.Random(1)
        sentences = [draw.sample(["a", "bo", "cat", "dodo", "emu"], draw.randint(1, 3)) for _ in range(600)]
        self.write("src", "\n".join(map(" ".join, sentences)))
        self.add_labels("src", lambda _: draw.choice(["x", "y", ""]))
        lines = [line.split() for line in self.lines("src")]
        self.write("tgt", "\n".join(" ".join(labelled(t, lambda w: w.index("￨")) for t in line) for line in lines))

    def assert_copies(self, **options):
        result = self.translate(src="src", tgt="tgt", **options)
        right = sum(a == b for a, b in zip(result.stdout.splitlines(), self.lines("tgt"), strict=True))
        self.assertGreater(right, 0.9 * 600)
        return result

    def test_each_word_gets_its_own_labels_with_and_without_the_shift(self):
        for shift in (False, True):
            log = self.train(
                time_shift_feature=shift, valid_src="src", valid_tgt="tgt", validation_metric="chrf", **LEARNS
            ).stdout
            self.assertRegex(log, r"Validation chrF: (9\d|100)\.")
            for options in ({"beam_size": 1}, {"precision": "int8"}, {"model": ["m_checkpoint.safetensors"] * 2}):
                self.assertRegex(self.assert_copies(**options).stderr, r"chrF: (9\d|100)\.")

        self.write("terms", "cat\tbig lion￨y￨9\n")
        result = self.translate("bo￨z cat￨y", glossary="terms")
        self.assertRegex(result.stdout, r"big￨\w?￨\d lion￨\w?￨\d\s")
        self.assertRegex(result.stderr, "labels of 'big lion￨y￨9' are left out(.|\n)*a label is not in its vocabulary")

    def test_pieces_are_joined_before_they_get_their_labels(self):
        self.train(subword_vocab_size=14, subword_type="bpe", **LEARNS)
        self.assertNotIn("▁dodo", self.checkpoint()[0]["tgt_vocab"])
        self.assert_copies()
