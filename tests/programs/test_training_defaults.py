"""What nmt-train does for someone who gives it files and nothing else."""

import random
import re

from support import SAMPLE, TEXT, VALID, ProgramTest, command, read_safetensors

SMALL = {"rnn_size": 32, "end_epoch": 2, "threads": 1}


class DefaultsTest(ProgramTest):
    def bare(self, status=0, stdin="", **options):
        return self.execute(command("nmt-train", **TEXT | {"save_model": "m"} | options), status, stdin)

    def options(self, prefix="m"):
        return self.checkpoint(prefix)[0]["options"]


class NewRun(DefaultsTest):
    def test_it_takes_the_fast_preset_and_says_so_first(self):
        log = self.bare(**SMALL).stdout
        self.assertIn("Defaults: those of -preset fast, since neither", log.splitlines()[0])
        self.bare(**SMALL, preset="fast", save_model="named")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("named")[1])
        self.assertEqual([self.options()[name] for name in ("optim", "validation_metric")], ["adam", "chrf"])

    def test_three_flags_keep_opennmts_defaults(self):
        self.execute(command("nmt-preprocess", **TEXT, save_data="d"))
        from_data = {"train_src": None, "train_tgt": None, "data": "d-train.nmt"}
        weights = []
        for name, flags in (("a", {"preset": "none"}), ("b", {"optim": "sgd"}), ("c", from_data)):
            log = self.bare(**SMALL | flags, word_vec_size=8, save_model=name).stdout
            self.assertIn("Defaults: OpenNMT's", log.splitlines()[0])
            self.assertIn("Optim SGD LR 1.0", log)
            weights.append(self.checkpoint(name)[1])
        self.assertTrue(weights[0] == weights[1] == weights[2])

    def test_a_rate_or_a_decay_alone_is_ambiguous(self):
        for flag in ({"learning_rate": 1}, {"learning_rate_decay": 0.5}, {"start_decay_at": 3}, {"decay": "linear"}):
            self.assertRegex(self.bare(2, **flag).stderr, rf"-{next(iter(flag))} .*-preset fast .*-preset none")
        self.assertEqual(self.saved(), [])

    def test_a_pipe_trains_as_its_file_does_and_reports_its_faults(self):
        self.write("src", "\n".join(["a\0b", *self.lines("src")[1:]]) + "\n")
        self.bare(**SMALL)
        log = self.bare(**SMALL, train_src="-", save_model="piped", stdin=(self.folder / "src").read_text()).stdout
        self.assertEqual(self.checkpoint()[1], self.checkpoint("piped")[1])
        self.assertEqual(log.count("line 1: a zero byte"), 1)

    def test_pairs_are_held_out_and_stay_so_after_a_stop(self):
        log = self.bare(**SMALL, augment=False, max_batch_size=10).stdout
        self.assertIn("20 of the 200 pairs are held out", log)
        self.assertIn("Batches: 18 for training", log)
        self.bare(**SMALL, augment=False, max_batch_size=10, save_model="stopped", max_steps=25)
        self.bare(save_model="stopped", resume=True, threads=1)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("stopped")[1])
        self.assertNotIn("held out", self.bare(**SMALL, hold_out=0, save_model="all").stdout)
        self.assertNotIn("all_best.safetensors", self.saved())
        self.assertIn("without validation files", self.bare(2, **VALID, hold_out=5).stderr)
        self.assertIn("50 of the 200 pairs are held out", self.bare(hold_out=101, dry_run=True).stdout)

    def test_the_copies_of_held_out_pairs_are_not_trained_on(self):
        twice = {"train_src": ["src", "src"], "train_tgt": ["tgt", "tgt"], "augment": False, "max_batch_size": 10}
        log = self.bare(**twice, dry_run=True).stdout
        self.assertRegex(log, "40 of the 400 pairs are held out .* Nor are 40 with the same sources")
        self.assertIn("Batches: 32 for training", log)

    def test_a_presets_choices_give_way_to_later_flags(self):
        self.bare(dry_run=True, save_config="saved.yaml")
        self.assertNotIn("held out", self.bare(config="saved.yaml", dry_run=True, **VALID).stdout)
        self.bare(curriculum=2, dry_run=True)

    def test_the_best_is_the_epoch_of_the_highest_chrf(self):
        log = self.bare(end_epoch=12, rnn_size=64, threads=1).stdout
        scores = [float(score) for score in re.findall(r"Validation chrF: (\S+)", log)]
        state = read_safetensors(self.folder / "m_best.safetensors")[0]["training"]
        self.assertEqual(len(scores), 12)
        self.assertAlmostEqual(-state["best_cost"], max(scores), delta=0.006)

    def test_validation_keeps_its_long_pairs(self):
        self.write("long", "the cat " * 150 + "\nthe dog\n")
        valid = {"valid_src": "long", "valid_tgt": "long"}
        self.assertIn("long and long: read 2, kept 2 pairs", self.train(**valid).stdout)
        self.assertIn(
            "read 2, kept 2 pairs", self.execute(command("nmt-preprocess", **TEXT | valid, save_data="d")).stdout
        )

    def test_subwords_keep_long_pairs_and_spell_any_character(self):
        for name in ("src", "tgt"):
            self.write(name, "\n".join([*self.lines(name), "the cat " * 40]) + "\n")
        self.write("odd", "Łucja 東京\n")
        flags = {"subword_vocab_size": 100, "valid_src": "odd", "valid_tgt": "odd"}
        preprocessed = self.execute(command("nmt-preprocess", **TEXT | flags, save_data="d"))
        for log in (self.train(**flags).stdout, preprocessed.stdout):
            self.assertIn("read 201, kept 201 pairs", log)
            self.assertIn("odd and odd: 0.00% of the target tokens", log)
        self.assertIn("kept 200 pairs", self.train(**flags, src_seq_length=60).stdout)

    def test_a_stray_sign_of_labels_costs_its_pair_alone(self):
        self.write("src", "\n".join([*self.lines("src")[:-1], "a dog\uffe8cat"]) + "\n")
        log = self.train().stdout
        self.assertRegex(log, r"src, line 200: .*1 of 200 pairs\). Those pairs are dropped")
        self.assertIn("read 200, kept 199 pairs", log)

    def test_bleu_counts_characters_where_references_have_no_spaces(self):
        self.write("tgt", "猫が赤いりんごを見ている。\n" * 200)
        flags = {"optim": "adam", "learning_rate": 0.05, "end_epoch": 3}
        self.train(**flags)
        self.write("reference", "猫が赤いりんごを見ていた。\n")
        self.assertRegex(self.translate("the cat\n", tgt="reference").stderr, r"BLEU: [5-9]\d\.\d\d \(tok:char\)")
        self.assertIn("BLEU: 0.00 (tok:13a)", self.translate("the cat\n", tgt="reference", bleu_tokenize="13a").stderr)


class TrainingOn(DefaultsTest):
    def setUp(self):
        super().setUp()
        self.bare(end_epoch=10, rnn_size=64, threads=1, save_model="base")
        self.execute(command("nmt-export", model="base", output="export.safetensors"))

    def test_it_is_gentle_unless_sgd_is_asked_for_or_known(self):
        for start in ("base_best.safetensors", "export.safetensors"):
            log = self.bare(train_from=start, end_epoch=1, overwrite=True).stdout
            self.assertIn("Defaults: those of -preset finetune", log.splitlines()[0])
            self.assertIn("Optim ADAM LR 0.00", log)
            self.assertIn("-preset finetune for Adam", self.bare(2, train_from=start, learning_rate=1).stderr)
        self.train(save_model="sgd")
        for flags in ({"preset": "none"}, {"optim": "sgd"}, {"train_from": "sgd_checkpoint.safetensors"}):
            flags = {"train_from": "export.safetensors", "max_steps": 1, "overwrite": True} | flags
            self.assertIn("Optim SGD LR 1.0", self.bare(**flags).stdout)

    def test_a_worse_model_never_replaces_the_start(self):
        self.write("nonsense", "x y z\n" * 200)
        valid = {"valid_src": SAMPLE / "valid.en", "valid_tgt": SAMPLE / "valid.fr"}
        harmful = {"train_tgt": "nonsense", "preset": "finetune", "learning_rate": 0.1, "update_vocab": "none"}
        log = self.bare(train_from="export.safetensors", **valid | harmful).stdout
        self.assertRegex(log, r"Validation before training: perplexity [\d.]+, chrF [\d.]+")
        self.assertIn("No validation beat the starting model", log)
        _, best = read_safetensors(self.folder / "m_best.safetensors")
        for name, tensor in read_safetensors(self.folder / "export.safetensors")[1].items():
            self.assertEqual(best[name], tensor)

    # Random targets can be learnt by heart, and in no other way.
    def test_a_corpus_that_has_grown_holds_out_nothing_that_the_start_has_seen(self):
        generator = random.Random(1)
        for name in ("src", "tgt"):
            lines = [" ".join(generator.choices("abcdefghijklmnopqrstuvwxyz", k=4)) + "\n" for _ in range(330)]
            self.write(name, "".join(lines[:200]))
            self.write(f"more-{name}", "".join(reversed(lines)))
        by_heart = {"preset": "fast", "learning_rate": 0.02, "max_batch_size": 16, "end_epoch": 80, "rnn_size": 64}
        log = self.bare(**by_heart, dropout=0, augment=False, save_every_epochs=0, threads=1).stdout
        seen = float(re.findall(r"; Perplexity ([\d.]+)", log)[-1])
        unseen = float(re.findall(r"Validation perplexity: ([\d.]+)", log)[-1])
        self.assertLess(10 * seen, unseen)
        more = {"train_src": "more-src", "train_tgt": "more-tgt", "train_from": "m_checkpoint.safetensors"}
        log = self.bare(**more, save_model="on", max_steps=1).stdout
        self.assertGreater(float(re.search(r"before training: perplexity ([\d.]+),", log)[1]), 0.5 * unseen)

    def test_pairs_in_the_other_direction_get_a_warning(self):
        flags = {"train_from": "export.safetensors", "dry_run": True}
        self.assertNotIn("swapped", self.bare(**flags).stdout)
        log = self.bare(**flags, train_src="tgt", train_tgt="src").stdout
        self.assertRegex(log, "tgt and src: the sides seem swapped.* export.safetensors")

    def test_new_characters_are_learnt_and_no_other_id_changes(self):
        self.write("tgt", "żółć\n" * 200)
        self.bare(train_from="export.safetensors", preset="finetune", learning_rate=0.02, end_epoch=8)
        old, new = self.checkpoint("base")[0], self.checkpoint()[0]
        self.assertEqual(new["src_vocab"], old["src_vocab"])
        self.assertEqual(new["tgt_vocab"], old["tgt_vocab"] + sorted("żółć"))
        self.assertEqual(self.translate("the cat sees a dog\n").stdout, "żółć\n")
