"""What -preset chooses, what beats it, and what a stored run keeps of it."""

import re

from support import SAMPLE, VALID, ProgramTest, command

CORPUS = {"train_src": "src", "train_tgt": "tgt"}
SMALL = {"rnn_size": 16, "end_epoch": 2}


def chosen(log):
    (flags,) = re.findall(r"-preset \w+ chose(.*)", log)
    return dict(re.findall(r" -(\w+) (\S+)", flags))


class PresetTest(ProgramTest):
    def run_preset(self, status=0, **options):
        options = CORPUS | {"preset": "fast", "save_model": "m"} | options
        return self.execute(command("nmt-train", **options), status)

    def choices(self, **options):
        return chosen(self.run_preset(dry_run=True, **options).stdout)

    def write_pairs(self, count):
        for name, language in (("src", "en"), ("tgt", "fr")):
            lines = (SAMPLE / f"train.{language}").read_bytes().splitlines(keepends=True)
            self.write(name, b"".join(lines[i % len(lines)] for i in range(count)))


class Choices(PresetTest):
    def test_they_and_the_expected_time_are_logged_before_the_first_update(self):
        before = self.run_preset(**SMALL).stdout.partition("Iteration")[0]
        characters = sum(len(line) for name in ("src", "tgt") for line in self.lines(name))
        self.assertIn(f"-preset fast measured 200 pairs of {characters:,} characters, for the CPU", before)
        self.assertRegex(before, r"Expected time: about \d+ s for \d+ updates")
        self.assertEqual(chosen(before)["decay"], "linear")

    def test_more_text_gets_a_larger_model_with_less_dropout_and_fewer_epochs(self):
        small = self.choices()
        self.write_pairs(60_000)
        large = self.choices()
        for name in ("subword_vocab_size", "rnn_size", "max_batch_size"):
            self.assertGreater(int(large[name]), int(small[name]), name)
        for name in ("dropout", "end_epoch"):
            self.assertLess(float(large[name]), float(small[name]), name)
        best = self.choices(preset="best")
        self.assertGreater(int(best["end_epoch"]), int(large["end_epoch"]))
        self.assertGreater(int(best["ensemble"]), 1)

    def test_the_warm_up_ends_early_in_every_kind_of_run(self):
        self.write_pairs(9000)
        for side in ("src", "tgt"):
            self.write(f"few.{side}", "\n".join(self.lines(side)[:100]))
        mixed = {"train_src": ["few.src", "src"], "train_tgt": ["few.tgt", "tgt"], "corpus_weights": [1, 1]}
        for options, share in (
            (mixed | {"end_epoch": 60}, 0.07),
            (mixed, 0.07),
            (mixed | {"sample": 2000}, 0.07),
            ({"sample": 500, "end_epoch": 30}, 0.07),
            ({"train_src": "few.src", "train_tgt": "few.tgt", "end_epoch": 4}, 0.3),
        ):
            with self.subTest(**options):
                log = self.run_preset(rnn_size=16, max_steps=1, overwrite=True, **options).stdout
                updates = int(re.search(r"for ([\d,]+) updates", log)[1].replace(",", ""))
                self.assertTrue(0.025 < int(chosen(log)["warmup_steps"]) / updates < share, log)

    def test_a_preset_needs_a_weight_for_each_file(self):
        self.assertIn("one value for each training file", self.run_preset(2, corpus_weights=[1, 2]).stderr)

    def test_lines_too_long_to_train_on_do_not_count(self):
        expected = self.choices()
        for name in ("src", "tgt"):
            self.write(name, "\n".join([*self.lines(name), "junk " * 200_000, ""]))
        self.assertEqual(self.choices(), expected)

    def test_a_large_alphabet_gets_room_for_its_characters(self):
        lines = ("".join(chr(0x4E00 + 20 * line + i) for i in range(20)) for line in range(200))
        self.write("src", "\n".join(lines) + "\n")
        self.assertGreater(int(self.choices()["subword_vocab_size"]), 4000)

    def test_the_logged_flags_and_the_saved_configuration_both_repeat_the_run(self):
        given = SMALL | {"average_decay": 0.1}
        flags = chosen(self.run_preset(save_config="all.yaml", **given).stdout)
        self.run_preset(save_model="flags", preset=None, **given | flags)
        self.execute(command("nmt-train", config="all.yaml", preset="none", save_model="saved"))
        self.assertEqual(self.checkpoint("flags")[1], self.checkpoint()[1])
        self.assertEqual(self.checkpoint("saved")[1], self.checkpoint()[1])

    def test_it_learns_the_sample(self):
        self.write_pairs(2000)
        valid = {"valid_src": SAMPLE / "valid.en", "valid_tgt": SAMPLE / "valid.fr"}
        log = self.run_preset(rnn_size=64, end_epoch=10, **valid).stdout
        self.assertLess(float(re.findall(r"Validation perplexity: (\S+)", log)[-1]), 2)


class Overrides(PresetTest):
    def test_a_flag_or_a_key_beats_the_preset_even_at_its_default(self):
        self.write("run.yaml", "dropout: 0.3\n")
        flags = chosen(self.run_preset(config="run.yaml", input_feed=True, **SMALL).stdout)
        self.assertFalse(flags.keys() & {"dropout", "input_feed", *SMALL})
        options = self.checkpoint()[0]["options"]
        self.assertEqual((options["dropout"], options["input_feed"], options["rnn_size"]), (0.3, True, 16))

    def test_the_rate_and_the_decay_follow_a_token_cap_and_a_given_rate(self):
        usual, capped = self.choices(), self.choices(max_tokens=100)
        self.assertLess(float(capped["learning_rate"]), float(usual["learning_rate"]) / 2)
        self.assertGreater(int(capped["warmup_steps"]), int(usual["warmup_steps"]))
        self.assertEqual(self.choices(learning_rate=0.0025)["weight_decay"], "0.5")

    def test_wide_pretrained_vectors_fit_and_do_not_fade(self):
        self.write("words", "the\nunseen\n")
        self.write("vectors", "unseen" + " 1" * 300 + "\n")
        self.run_preset(src_vocab="words", pre_word_vecs_enc="vectors", **SMALL)
        metadata, tensors = self.checkpoint()
        (_, width), values = tensors["encoder.embedding.weight"]
        start = metadata["src_vocab"].index("unseen") * width
        self.assertEqual(list(values[start : start + 300]), [1] * 300)

    def test_a_preset_that_a_saved_configuration_leaves_nothing_to_choose_gets_a_warning(self):
        self.run_preset(dry_run=True, save_config="all.yaml")
        for preset, warns in ((None, False), ("best", True)):
            log = self.execute(command("nmt-train", config="all.yaml", preset=preset, dry_run=True)).stdout
            self.assertEqual("has no effect, since all its options were given" in log, warns)

    def test_the_other_choices_fit_whatever_is_given(self):
        self.write("words", "".join(f"{word}\n" for word in set(self.lines("src")[0].split())))
        for given in (
            {"optim": "sgd"},
            {"optim": "adagrad"},
            {"optim": "adadelta"},
            {"end_epoch": 0},
            {"start_epoch": 100, "end_epoch": None},
            {"start_decay_at": 2},
            {"encoder_type": "rnn"},
            {"rnn_size": 15},
            {"rnn_type": "GRU"},
            {"word_vec_size": 8},
            {"enc_layers": 3},
            {"dropout": 0},
            {"uneven_batches": "false"},
            {"sampled_softmax": 0},
            {"subword_vocab_size": 0},
            {"subword_joint": True},
            {"src_vocab": "words"},
            {"accum_count": 4},
        ):
            with self.subTest(given):
                log = self.run_preset(preset="best", max_steps=1, overwrite=True, **SMALL | given).stdout
                self.assertIn("Iteration 1/", log)
                self.assertFalse(chosen(log).keys() & {name for name, value in given.items() if value is not None})


class StoredRuns(PresetTest):
    def test_a_resumed_run_keeps_its_choices(self):
        self.run_preset(save_model="whole", **SMALL | VALID)
        self.run_preset(resume=True, max_steps=3, **SMALL | VALID)
        self.assertIn("-preset", self.run_preset(2, resume=True, preset="best", **VALID).stderr)
        log = self.run_preset(resume=True, max_steps=0, **VALID).stdout
        self.assertNotIn("chose", log)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_trained_weights_are_not_given_the_rate_of_a_new_model(self):
        self.run_preset(**SMALL)
        error = self.run_preset(2, train_from="m_checkpoint.safetensors", save_model="n").stderr
        self.assertIn("Give -preset none", error)

    def test_a_data_file_keeps_its_subwords_and_measures_as_its_text_does(self):
        self.execute(command("nmt-preprocess", **CORPUS, subword_vocab_size=600, save_data="corpus"))
        logs = [self.run_preset(**SMALL, train_src=None, train_tgt=None, data="corpus-train.nmt").stdout]
        self.assertNotIn("subword_vocab_size", chosen(logs[0]))
        logs.append(self.run_preset(dry_run=True, save_model="n").stdout)
        from_file, from_text = (int(re.search(r"of (\S+) characters", log)[1].replace(",", "")) for log in logs)
        self.assertAlmostEqual(from_file / from_text, 1, delta=0.05)


class Refusals(PresetTest):
    def test_a_corpus_without_text_is_named(self):
        self.write("src", "\n" * 200)
        self.assertRegex(self.run_preset(1).stderr, "src and tgt: no pair has a sentence")
