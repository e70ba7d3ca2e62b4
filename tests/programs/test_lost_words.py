"""Text that a model or a score would lose is kept, or else the log says so."""

import re
import unicodedata

from support import VALID, ProgramTest, command, write_safetensors

LONG = {"src_seq_length": 200, "tgt_seq_length": 200}
LEARNS = {"optim": "adam", "learning_rate": 0.02, "end_epoch": 6}


class Pieces(ProgramTest):
    def unknown_counts(self, source, reference, **options):
        self.write("reference", reference)
        log = self.translate(source, tgt="reference", max_sent_length=2, protect="false", **options).stderr
        return [int(count) for count in re.findall(r"not in the vocabulary \((\d+) of", log)]

    def test_each_side_spells_the_other_languages_words(self):
        source, target = ((self.folder / name).read_text() for name in ("src", "tgt"))
        for limits in ({}, {"src_vocab_size": 80, "tgt_words_min_frequency": 9}):
            limits["subword_byte_fallback"] = "false"
            log = self.train(
                subword_vocab_size=400, max_steps=1, valid_src="tgt", valid_tgt="src", **LONG | limits
            ).stdout
            self.assertEqual(re.findall(r"not in the vocabulary \((\d+) of", log), ["0"] * 4)
            self.assertEqual(self.unknown_counts(target, source), [0, 0])
        self.assertEqual(self.unknown_counts("the 猫\n", "le chat\n"), [1, 0])

    def test_bytes_and_symbols_are_in_the_vocabulary_also_from_an_outside_model(self):
        own = {"subword_vocab_size": 400, "subword_byte_fallback": True, "subword_symbols": ["<2de>", 'a,"b', "<2de>"]}
        outside = {"src_subword_model": "v.src.model", "tgt_subword_model": "v.tgt.model"}
        for options in (own | {"save_vocab": "v"}, outside):
            self.train(max_steps=1, **LONG | options)
            self.assertEqual(self.unknown_counts("<2de> 猫 ▁\n", "😀\n"), [0, 0])
            (line,) = self.translate_to_json('<2de> a,"b 猫\n', output_attention=True, protect="false")
            pieces = [token for token in line["source_tokens"] if token != "▁"]
            self.assertEqual(pieces, ["<2de>", 'a,"b', "<0xE7>", "<0x8C>", "<0xAB>"])

    def test_subwords_are_trained_on_long_lines_whatever_the_threads(self):
        self.write("src", "a " * 3000 + "ж\nb\n")
        self.write("tgt", "c\nd\n")
        models = set()
        for threads in (1, 2):
            self.train(subword_vocab_size=30, threads=threads)
            self.assertIn("ж", self.checkpoint()[0]["src_vocab"])
            models.add(self.checkpoint()[0]["src_subword_model"])
        self.assertEqual(len(models), 1)

    def test_a_translation_of_spaces_alone_is_replaced_and_flagged(self):
        self.train(subword_vocab_size=100, max_steps=1, **LONG)
        metadata, tensors = self.checkpoint()
        del metadata["checksum"]
        tensors["generator.bias"][1][metadata["tgt_vocab"].index("▁")] = 30
        options = {"model": "blank", "max_sent_length": 4, "beam_size": 1}
        for rules in (1, metadata["text_rules"]):
            write_safetensors(self.folder / "blank", metadata | {"text_rules": rules}, tensors)
            (line,) = self.translate_to_json("the cat\n", **options)
            self.assertTrue(line["hypotheses"][0]["was_empty"])
        result = self.translate("\nthe cat\n", **options)
        self.assertRegex(result.stdout, r"^\n\S+\n$")
        self.assertIn("line 2: the model's translation was empty (1 of 2 lines)", result.stderr)


class Warnings(ProgramTest):
    def test_the_unknown_share_is_always_given_and_warned_of_when_high(self):
        self.assertIn("INFO] src and tgt: 0.00% of the source tokens", self.train(**LEARNS).stdout)
        self.assertIn("INFO] standard input: 0.00% of the source", self.translate("the dog sees a cat .\n").stderr)
        self.assertRegex(
            self.translate("The dog sees a cat.\n").stderr, r"WARNING.* 40% of .*\(2 of 5\).*'The', 'cat.'"
        )
        self.assertIn("'<seg' looks like markup", self.translate('<seg id="1">the dog</seg>\n').stderr)
        swapped = {"train_src": "tgt", "train_tgt": "src", "save_model": "tuned", "max_steps": 1}
        log = self.train(train_from="m_checkpoint.safetensors", **swapped).stdout
        self.assertEqual(re.findall(r"WARNING.*% of the (\w+) tokens", log), ["source", "target"])
        self.execute(command("nmt-preprocess", train_src="src", train_tgt="tgt", tgt_vocab_size=9, save_data="d"))
        log = self.train(train_src=None, train_tgt=None, data="d-train.nmt", max_steps=1).stdout
        self.assertEqual(re.findall(r"WARNING.*% of the (\w+) tokens", log), ["target"])

    def test_invisible_characters_change_nothing(self):
        self.train(**LEARNS)
        plain = self.translate_to_json("the dog\n\n\n")
        self.assertEqual(self.translate_to_json("the\ufeff \u200ed\xadog\n\u200b\n\x1a\n"), plain)

    def test_a_translation_that_reaches_the_limit(self):
        self.train(**LEARNS)
        text = "\nthe dog sees a cat .\n"
        log = self.translate(text, max_sent_length=2).stderr
        self.assertIn("line 2: the translation was cut at -max_sent_length (1 of 2 lines)", log)
        for limit, flags in ((2, [None, True]), (99, [None, None])):
            lines = self.translate_to_json(text, max_sent_length=limit)
            self.assertEqual([line["hypotheses"][0].get("truncated") for line in lines], flags)

    def test_text_without_spaces(self):
        for sentence in ("这只狗看见了一只红色的猫。", "สุนัขเห็นแมวสีแดงอยู่ในสวนหลังบ้าน"):
            self.write("tgt", f"{sentence}\n" * 200)
            self.assertIn("the target text has no spaces", self.train(max_steps=1).stdout)
            self.assertIn("has no spaces between its words", self.translate(sentence).stderr)
            self.assertNotIn("no spaces", self.train(max_steps=1, subword_vocab_size=99, **LONG).stdout)

    def test_a_configured_corpus_beside_a_typed_one(self):
        self.write("recipe.yaml", "train_src: src\ntrain_tgt: tgt\n")
        self.write("mine", "a\tb\n")
        arguments = command("nmt-train", config="recipe.yaml", train_tsv="mine", dry_run=True)
        log = self.execute(arguments).stdout
        self.assertIn("Both -train_tsv mine and -train_src src (from recipe.yaml, line 1) are read", log)
        log = self.execute(arguments + re.search("add: (.*)", log)[1].split()).stdout
        self.assertIn("mine: read 1, kept 1", log)
        self.assert_no_warning(log)

    def test_a_rate_that_is_not_what_it_seems(self):
        self.train(optim="adam", learning_rate=0.02, start_decay_at=1)
        start = {"train_from": "m_checkpoint.safetensors", "save_model": "next", "end_epoch": 2}
        self.assert_no_warning(self.train(optim="adam", **start).stdout)
        self.assertIn("goes on at its current 0.014", self.train(continue_=True, learning_rate=0.02, **start).stdout)

    def test_flags_without_effect(self):
        idle = {"cuda_graphs": "false", "fallback_to_cpu": True, "comm_timeout": 9}
        log = self.train(max_steps=1, **idle).stdout
        self.assertCountEqual(re.findall(r"WARNING. -(\w+) .* has no effect", log), idle)

    def test_param_init_0_starts_each_layer_at_random(self):
        self.train(param_init=0, max_steps=1, learning_rate=1e-9)
        for name, (shape, values) in self.checkpoint()[1].items():
            if "embedding" in name:
                self.assertAlmostEqual(sum(value**2 for value in values) / len(values), 1, delta=0.15)
            else:
                fan_in = shape[1] if len(shape) == 2 else 16
                self.assertTrue(0.8 < max(map(abs, values)) * fan_in**0.5 < 1.001, name)


class Scores(ProgramTest):
    def scores(self, *references, **options):
        for number, text in enumerate(references):
            self.write(f"ref{number}", text)
        self.log = self.translate(src="src", tgt=[f"ref{i}" for i in range(len(references))], **options).stderr
        return [float(score) for score in re.search(r"BLEU: (\S+) .*chrF: (\S+)", self.log).groups()]

    def test_references_count_as_they_are_written_and_all_of_them(self):
        self.write("tgt", (self.folder / "tgt").read_text().replace("e", "é"))
        self.train(**LEARNS)
        own = self.translate(src="src").stdout
        self.assertEqual(self.scores(own), [100, 100])
        self.assertEqual(self.scores("x\n" * 200, own), [100, 100])
        self.assertNotIn("references are not NFC", self.log)
        self.assertLess(max(self.scores(unicodedata.normalize("NFD", own))), 90)
        self.assertIn("references are not NFC", self.log)
        self.write("short", "x\n")
        self.assertIn("but short has 1", self.translate(status=1, src="src", tgt=["tgt", "short"]).stderr)

    def test_marks_of_subwords_in_the_output(self):
        self.write("tgt", (self.folder / "tgt").read_text().replace(" ", "@@ "))
        self.train(**LEARNS)
        self.scores("x\n" * 200)
        self.assertIn("hold marks of subwords or joiners", self.log)

    def test_chinese_targets_are_validated_by_characters_or_by_perplexity(self):
        letters = {}
        words = [line.split() for line in self.lines("tgt")]
        text = ["".join(letters.setdefault(word, chr(0x4E00 + len(letters))) for word in line) for line in words]
        self.write("tgt", "\n".join(text))
        options = LEARNS | VALID | LONG | {"subword_vocab_size": 600, "subword_joint": "false"}
        log = self.train(validation_metric="bleu", bleu_tokenize="13a", early_stopping=3, **options).stdout
        self.assertIn("Add -bleu_tokenize zh", log)
        self.assertEqual(re.findall(r"Validation BLEU: (\S+)", log), ["0.00"] * 6)
        self.assertEqual(log.count("Saved m_best"), 6)
        for metric, tokenizer in (("bleu", "zh"), ("bleu", "char"), ("chrf", None)):
            # Validation searches in the run's precision, and nmt-translate in fp32.
            log = self.train(validation_metric=metric, bleu_tokenize=tokenizer, precision="fp32", **options).stdout
            validated = float(re.findall(r"Validation (?:BLEU|chrF): (\S+)", log)[-1])
            scores = self.scores(
                "\n".join(text),
                beam_size=1,
                max_sent_length=200,
                bleu_tokenize=tokenizer,
                protect="false",
                split_sentences="false",
                max_length_ratio=0,
            )
            self.assertGreater(validated, 0)
            self.assertEqual(validated, scores[metric == "chrf"])
