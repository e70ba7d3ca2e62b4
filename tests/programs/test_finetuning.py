import json
import math
import re

from support import VALID, ProgramTest, command

FROM_BASE = {"train_from": "base_checkpoint.safetensors"}
NEW = {"train_src": "new.src", "train_tgt": "new.tgt"}
BOTH = {"train_src": ["src", "new.src"], "train_tgt": ["tgt", "new.tgt"]}
BOTH_SETS = {"valid_src": ["src", "new.src"], "valid_tgt": ["tgt", "new.tgt"], "valid_names": ["old", "new"]}
TABLES = {
    "encoder.embedding.weight": "src_vocab",
    "decoder.embedding.weight": "tgt_vocab",
    "generator.weight": "tgt_vocab",
    "generator.bias": "tgt_vocab",
}


class WithNewDomain(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("new.src", "the Žebra sees a quokka .\nthe quokka sees the cat .\n" * 24)
        self.write("new.tgt", "le ŽÈBRE voit un Quokka .\nle Quokka voit le chat .\n" * 24)

    def assert_resumes_exactly(self, stop, **options):
        self.train(save_model="whole", **options)
        self.train(max_steps=stop, **options)
        self.assertIn("Continuing", self.train(resume=True, overwrite=None, **options).stdout)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.train(max_steps=stop, **options)
        self.execute(command("nmt-train", train_from="m_checkpoint.safetensors", continue_=True))
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])


class Vocabularies(WithNewDomain):
    def rows(self, prefix, name):
        metadata, tensors = self.checkpoint(prefix)
        words, values = metadata[TABLES[name]], tensors[name][1]
        width = len(values) // len(words)
        return {word: list(values[i * width : (i + 1) * width]) for i, word in enumerate(words)}

    def assert_rows_are_kept(self):
        for name, tensor in self.checkpoint("base")[1].items():
            if name not in TABLES:
                self.assertEqual(self.checkpoint()[1][name], tensor)
                continue
            old, new = self.rows("base", name), self.rows("m", name)
            trained = [row for word, row in old.items() if not word.startswith("<0x")]
            rare = trained[-math.ceil(len(trained) / 10) :]
            self.assertTrue(new.keys() - old.keys())
            for word, row in new.items():
                expected = old.get(word) or [sum(column) / len(rare) for column in zip(*rare, strict=True)]
                self.assertLess(math.dist(row, expected), 1e-6, word)

    def test_known_words_keep_their_rows_and_new_ones_start_as_rare_ones(self):
        self.train(save_model="base")
        old = self.checkpoint("base")[0]["tgt_vocab"]
        self.train(update_vocab="merge", learning_rate=0, **NEW | FROM_BASE)
        self.assertEqual(self.checkpoint()[0]["tgt_vocab"], [*old, "Quokka", "ŽÈBRE"])
        self.assert_rows_are_kept()
        self.train(update_vocab="replace", learning_rate=0, **NEW | FROM_BASE)
        self.assertEqual(len(self.checkpoint()[0]["tgt_vocab"]), 4 + 7)
        self.assert_rows_are_kept()
        self.train(update_vocab="merge", tgt_vocab_size=1, **NEW | FROM_BASE)
        self.assertEqual(self.checkpoint()[0]["tgt_vocab"], [*old, "Quokka"])

    def test_subwords_grow_and_the_model_learns_to_write_the_new_word(self):
        size = {"rnn_size": 32, "word_vec_size": 32}
        for kind, update in (("bpe", "merge"), ("unigram", "merge"), ("bpe", "replace")):
            self.train(save_model="base", subword_vocab_size=100, subword_type=kind, layers=1, dropout=0, **size)
            self.train(update_vocab=update, learning_rate=0, **NEW | FROM_BASE | size)
            self.assert_rows_are_kept()
            options = {"preset": "finetune", "learning_rate": 0.03, "end_epoch": 80, "save_every_epochs": 80}
            self.train(update_vocab=update, **NEW | FROM_BASE | size | options)
            result = self.translate("the Žebra sees a quokka .")
            self.assertEqual(result.stdout, "le ŽÈBRE voit un Quokka .\n")
            self.assertIn("0.00% of the source", result.stderr)

    def test_an_updated_run_resumes_exactly(self):
        self.train(save_model="base", subword_vocab_size=100, share_decoder_embeddings=True, word_vec_size=16)
        options = {"update_vocab": "merge", "preset": "finetune", "corpus_weights": [1, 1], "end_epoch": 3}
        self.assert_resumes_exactly(8, word_vec_size=16, **options | BOTH | BOTH_SETS | FROM_BASE)

    def test_a_data_file_brings_its_words(self):
        self.train(save_model="base")
        self.execute(command("nmt-preprocess", save_data="d", **NEW))
        options = {"data": "d-train.nmt", "train_src": None, "train_tgt": None} | FROM_BASE
        self.assertIn("-update_vocab", self.train(1, **options).stderr)
        for update in ("replace", "merge"):
            self.train(update_vocab=update, learning_rate=0, **options)
            self.assert_rows_are_kept()
        self.assertLess(set(self.checkpoint("base")[0]["src_vocab"]), set(self.checkpoint()[0]["src_vocab"]))
        self.assert_resumes_exactly(2, update_vocab="merge", **options)

    def test_what_cannot_apply_is_refused(self):
        self.train(save_model="base")
        for message, options in (
            ("-update_vocab merge needs -train_from", {"update_vocab": "merge"}),
            ("-preset finetune needs -train_from", {"preset": "finetune"}),
            ("cannot be continued with -update_vocab", {"update_vocab": "merge", "continue_": True} | FROM_BASE),
            ("it has no subwords", {"update_vocab": "merge", "subword_vocab_size": 90} | FROM_BASE),
            ("each training file, so 2 and not 1", {"corpus_weights": 1} | BOTH),
            ("each validation file, so 1 and not 2", {"valid_names": ["a", "b"]} | VALID),
            ("a name twice", BOTH_SETS | {"valid_names": ["a", "a"]}),
        ):
            self.assertIn(message, self.train(2, **options).stderr)
        self.write("new.tgt", "\n" * 48)
        self.write("new.src", "\n" * 48)
        self.assertIn("new.src has no pair left", self.train(1, corpus_weights=[1, 1], **BOTH).stderr)


class Mixing(WithNewDomain):
    def test_an_epoch_has_the_given_proportions(self):
        options = {"corpus_weights": [2, 1], "max_batch_size": 8, "uneven_batches": True, "end_epoch": 2} | BOTH
        log = self.train(profiler_output="record.json", **options).stdout
        self.assertIn("96 pairs of src (67%)", log)
        self.assertIn("48 pairs of new.src (33%)", log)
        self.assert_no_warning(log)
        self.assertIn("whole updates", self.train(**options | {"max_batch_size": 300}).stdout)
        epochs = self.read_json("record.json")["epochs"]
        self.assertEqual([epoch["sentences"] for epoch in epochs], [144, 144])
        self.assertIn("Timing 3 of the 18 updates", self.train(profiler_steps=3, **options).stdout)
        self.assert_resumes_exactly(11, accum_count=2, optim="adam", **options)
        continued = {"train_from": "m_checkpoint.safetensors", "continue_": True, "corpus_weights": [1, 1]}
        self.assertIn("-corpus_weights", self.train(2, **options | continued).stderr)

    def test_each_named_set_has_the_scores_that_it_has_alone(self):
        def events(**options):
            (self.folder / "log.json").unlink(missing_ok=True)
            self.train(validation_metric="chrf", log_file="log.json", **FROM_BASE | options)
            return [line for line in map(json.loads, self.lines("log.json")) if "validation" in line.get("event", "")]

        self.train(save_model="base", optim="adam", learning_rate=0.02, end_epoch=5)
        named = events(**BOTH_SETS)
        self.assertEqual(
            [line["event"] for line in named if line["step"] == 0], ["validation", "validation_old", "validation_new"]
        )
        self.assertTrue(
            re.fullmatch(r"Validation on old before training: perplexity \S+, chrF \S+", named[1]["message"])
        )
        for event, files in (
            ("validation_old", VALID),
            ("validation_new", {"valid_src": "new.src", "valid_tgt": "new.tgt"}),
            ("validation", BOTH_SETS | {"valid_names": None}),
        ):
            alone = {key: value for line in events(**files) for key, value in line.items()}
            together = {key: value for line in named if line["event"] == event for key, value in line.items()}
            for figure in ("loss", "chrf"):
                self.assertAlmostEqual(together[figure], alone[figure], 4)
